//! One partition's records on their way into a batch.
//!
//! **A flood of rejects is never covered.** From a reject on, records are held back for as long as
//! over nine in ten are rejects. So a wrong mapping or a broken producer stops the source before
//! those records, and they count once it is mended.

use std::time::{Duration, Instant};

use hotsieve_schemas::{Covered, Outcome, Partition, Record, Reject, Span};

use super::clock::Clock;

/// Over 90% of 1,000 records.
const FLOOD: usize = 901;

/// So few rejects are let go after [`PATIENCE`], even if nothing sound follows them.
const FEW: usize = 100;
pub const PATIENCE: Duration = Duration::from_secs(2);

pub struct Lane {
    /// What was covered when reading began; such records are not decoded.
    covered: Covered,
    span: Span,
    streak: Option<Streak>,
    clock: Clock,
}

/// A run of records that starts with a reject, and of which over nine in ten are rejects.
struct Streak {
    first: Reject,
    records: usize,
    rejects: usize,
    /// How many of the records, the latest, are still held, and since when.
    held: usize,
    held_since: Instant,
}

impl Lane {
    pub fn new(partition: Partition, position: u64, covered: Covered) -> Self {
        Self { covered, span: Span::at(partition, position), streak: None, clock: Clock::default() }
    }

    /// The next offset to read.
    pub fn position(&self) -> u64 {
        self.span.offsets.end
    }

    /// Whether the record at `offset` has yet to be accounted for.
    pub fn wants(&self, offset: u64) -> bool {
        offset >= self.position() && !self.covered.contains(offset)
    }

    /// Notes that there are no more records before `position`.
    pub fn advance(&mut self, position: u64) {
        self.span.offsets.end = self.position().max(position);
    }

    /// Adds a record. `guarded` says whether rejects are to be held back.
    pub fn push(&mut self, record: Record, guarded: bool) {
        let reject = match &record.outcome {
            Outcome::Rejected(reject) if guarded => Some(reject),
            _ => None,
        };
        if let (Some(first), None) = (reject, &self.streak) {
            let (first, held_since) = (Reject::clone(first), Instant::now());
            self.streak = Some(Streak { first, records: 0, rejects: 0, held: 0, held_since });
        }
        if let Some(streak) = &mut self.streak {
            if streak.held == 0 {
                streak.held_since = Instant::now();
            }
            streak.held += 1;
            streak.records += 1;
            streak.rejects += usize::from(reject.is_some());
            self.streak.take_if(|streak| streak.rejects * 10 <= streak.records * 9);
        }
        self.span.records.push(record);
    }

    /// The first reject of the streak, and how many it has.
    pub fn streak(&self) -> Option<(&Reject, usize)> {
        self.streak.as_ref().map(|streak| (&streak.first, streak.rejects))
    }

    pub fn is_flooded(&self) -> bool {
        self.streak.as_ref().is_some_and(|streak| streak.rejects >= FLOOD)
    }

    /// Lets go of held records if there are few and they have waited, or if no more will come.
    pub fn relent(&mut self, has_ended: bool) {
        if let Some(streak) = &mut self.streak
            && (has_ended || streak.rejects <= FEW && streak.held_since.elapsed() >= PATIENCE)
        {
            streak.held = 0;
        }
    }

    /// Takes what has been read and is not held, if that is anything.
    pub fn take(&mut self) -> Option<Span> {
        let Span { partition, offsets, records, .. } = &mut self.span;
        let held = records.split_off(records.len() - self.streak.as_ref().map_or(0, |s| s.held));
        let end = held.first().map_or(offsets.end, |record| record.offset);
        let mut taken = Span {
            partition: partition.clone(),
            offsets: std::mem::replace(&mut offsets.start, end)..end,
            records: std::mem::replace(records, held),
            time: None,
        };
        taken.time = self.clock.follow(taken.events().map(|event| event.time));
        Some(taken).filter(|span| !span.offsets.is_empty())
    }
}
