//! Plain writes, and how they are cut into a job's steps.

use std::ops::Range;

use hotsieve_schemas::{Digest, Period};
use redis::{Cmd, RedisWrite, ToRedisArgs};
use smallvec::SmallVec;

use crate::connection::Script;
use crate::log::{Job, Step};
use crate::scope::Listing;

/// A term's bytes. Most fit inline, so sorting a million of them chases no pointers.
pub(crate) type Term = SmallVec<[u8; 24]>;

/// Everything that a fold adds to one key.
pub(crate) struct Write {
    pub key: String,
    /// The period whose expiry removes the key.
    pub period: Option<Period>,
    pub members: Members,
}

/// What is added to a key. No member appears twice.
pub(crate) enum Members {
    /// Counts to add to scores.
    Counts(Vec<(Term, u32)>),
    /// `log2` of weights to add to scores that are `log2` of weights.
    LogWeights(Vec<(Term, f64)>),
    /// Elements of a HyperLogLog.
    Elements(Vec<Digest>),
}

impl Write {
    pub fn len(&self) -> usize {
        match &self.members {
            Members::Counts(counts) => counts.len(),
            Members::LogWeights(weights) => weights.len(),
            Members::Elements(elements) => elements.len(),
        }
    }

    /// The call that writes `members`, where the job has `before` writes before this key's.
    fn call(&self, job: &Job, before: usize, members: Range<usize>) -> Cmd {
        let listing = self.period.map(|period| Listing::of(period, &job.namespace.keys));
        let (index, rank, name) = match listing {
            Some(Listing { index, rank, name }) => (Some(index), rank, name),
            None => (None, 0, String::new()),
        };
        let step = |script| {
            let keys = [self.key.clone()].into_iter().chain(index);
            job.step(script, before + members.start..before + members.end, keys, (rank, name))
        };
        let mut call = step(match self.members {
            Members::Elements(_) => Script::WriteUniques,
            _ => Script::WriteScores,
        });
        match &self.members {
            Members::Counts(counts) => call.arg("sum").arg(Scores(&counts[members])),
            Members::LogWeights(weights) => call.arg("log_sum").arg(Scores(&weights[members])),
            Members::Elements(elements) => elements[members]
                .iter()
                .fold(&mut call, |call, element| call.arg(&element.to_le_bytes()[..])),
        };
        call
    }
}

/// The steps that do `writes`, from the job's cursor on.
pub(super) fn steps(job: &Job, writes: &[Write]) -> impl Iterator<Item = Step> + Send {
    let chunk = job.namespace.tuning.chunk;
    let mut chunks = Vec::new();
    let mut before = 0;
    for write in writes {
        for first in (job.cursor.saturating_sub(before)..write.len()).step_by(chunk) {
            chunks.push((write, before, first..write.len().min(first + chunk)));
        }
        before += write.len();
    }
    let mut chunks = chunks.into_iter();
    std::iter::from_fn(move || {
        let (write, before, members) = chunks.next()?;
        Some(Step { members: members.len(), call: write.call(job, before, members) })
    })
}

/// Terms and their scores, in the order that `ZADD` takes them.
struct Scores<'a, T>(&'a [(Term, T)]);

impl<T: ToRedisArgs> ToRedisArgs for Scores<'_, T> {
    fn write_redis_args<W: RedisWrite + ?Sized>(&self, out: &mut W) {
        for (term, score) in self.0 {
            score.write_redis_args(out);
            out.write_arg(term);
        }
    }
}
