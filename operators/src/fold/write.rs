//! Plain writes, and how they are cut into a job's steps.

use std::ops::Range;

use compact_str::CompactString;
use hotsieve_schemas::{Digest, Period};
use redis::Cmd;

use super::tail;
use crate::connection::Script;
use crate::log::{Job, Step};
use crate::ranking::{Set, Sum, Terms};
use crate::scope::Listing;

/// Storing this many terms of the tail costs Redis about as much as writing one to a set.
const TAIL_TERMS_A_MEMBER: usize = 32;

/// Everything that a fold adds to one key.
pub(crate) struct Write {
    pub key: String,
    /// The period whose expiry removes the key.
    pub period: Option<Period>,
    pub members: Members,
}

/// What is added to a key. No member appears twice.
pub(crate) enum Members {
    /// Sums to add to scores. If they were taken over from the fold before, each says whether its
    /// term has been written since they began.
    Scores { terms: Terms, addition: Addition, is_taken_over: bool },
    /// Elements of a HyperLogLog.
    Elements(Vec<Digest>),
    /// Sums that are held back for the next fold.
    Tail(Set, Terms),
}

/// How the scores of a set add up.
#[derive(Clone, Copy)]
pub(crate) enum Addition {
    /// They are counts.
    Sum,
    /// They are `log2` of weights.
    LogSum,
}

impl Addition {
    pub fn score(self, sum: &Sum) -> f64 {
        match self {
            Self::Sum => sum.events.into(),
            Self::LogSum => sum.weight,
        }
    }

    /// Gives `call` this addition's name, then scores and terms in the order that `ZADD` takes them.
    fn add_scores(self, call: &mut Cmd, terms: &[(CompactString, Sum)]) {
        call.arg(if let Self::Sum = self { "sum" } else { "log_sum" });
        for (term, sum) in terms {
            match self {
                Self::Sum => call.arg(sum.events),
                Self::LogSum => call.arg(sum.weight),
            };
            call.arg(term.as_str());
        }
    }
}

impl Write {
    pub fn len(&self) -> usize {
        match &self.members {
            Members::Scores { terms, .. } | Members::Tail(_, terms) => terms.len(),
            Members::Elements(elements) => elements.len(),
        }
    }

    /// The call that writes `members`, where the job has `before` writes before this key's.
    fn call(&self, job: &Job, before: usize, members: Range<usize>) -> Cmd {
        let keys = &job.namespace.keys;
        let (index, listing) = self
            .period
            .map(|period| Listing::of(period, keys))
            .map(|Listing { index, rank, name }| (index, (rank, name)))
            .unzip();
        let step = |script, known: Option<String>| {
            let keys = [self.key.clone()].into_iter().chain(known).chain(index);
            job.step(script, before + members.start..before + members.end, keys, None::<&str>)
        };
        let mut call;
        match &self.members {
            Members::Scores { terms, addition, is_taken_over } => {
                let terms = &terms[members.clone()];
                let is_unwritten = terms.iter().all(|(_, sum)| !sum.is_written);
                call = step(Script::WriteScores, Some(keys.log("known")));
                call.arg(listing.unwrap_or_default()).arg((is_taken_over, is_unwritten));
                addition.add_scores(&mut call, terms);
            }
            Members::Elements(elements) => {
                call = step(Script::WriteUniques, None);
                call.arg(listing);
                for element in &elements[members] {
                    call.arg(&element.to_le_bytes()[..]);
                }
            }
            Members::Tail(set, terms) => {
                call = step(Script::WriteTail, None);
                call.arg(tail::pack(*set, &terms[members]));
            }
        }
        call
    }
}

/// The steps that do `writes`, from the job's cursor on.
pub(super) fn steps(job: &Job, writes: &[Write]) -> impl Iterator<Item = Step> + Send {
    let mut chunks = Vec::new();
    let mut before = 0;
    for write in writes {
        let a_member = if let Members::Tail(..) = write.members { TAIL_TERMS_A_MEMBER } else { 1 };
        let chunk = job.namespace.tuning.chunk * a_member;
        for first in (job.cursor.saturating_sub(before)..write.len()).step_by(chunk) {
            chunks.push((write, before, first..write.len().min(first + chunk), a_member));
        }
        before += write.len();
    }
    let mut chunks = chunks.into_iter();
    std::iter::from_fn(move || {
        let (write, before, members, a_member) = chunks.next()?;
        Some(Step { members: members.len() / a_member, call: write.call(job, before, members) })
    })
}
