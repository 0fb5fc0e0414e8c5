//! One partition's records on their way into a batch.
//!
//! **A flood of rejects is not covered.** From a reject on, records are held back for as long as
//! rejects outnumber events by over nine to one. So a wrong mapping or a broken producer stops the
//! source before those records, and they count once it is mended. Skipped records prove nothing:
//! an empty term is skipped before its id and time are looked at.

use std::time::{Duration, Instant};

use hotsieve_schemas::{Covered, Outcome, Partition, Record, Reject, Span};

use super::clock::Clock;

/// Over 90% of 1,000 records.
const FLOOD: usize = 901;

/// So few rejects are let go after [`PATIENCE`], even if nothing sound follows them.
const FEW: usize = 100;
pub const PATIENCE: Duration = Duration::from_secs(2);

/// Held records keep stream time back, so the verdict on them cannot wait for ever.
const LONGEST_HOLD: Duration = Duration::from_secs(300);

/// Rejects among this many skipped records are no flood.
const MOST_HELD: usize = 100_000;

pub struct Lane {
    /// What was covered when reading began; such records are not decoded.
    covered: Covered,
    span: Span,
    streak: Option<Streak>,
    clock: Clock,
}

/// A run of records that starts with a reject, and has over nine rejects to each event.
struct Streak {
    events: usize,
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
        let is_reject = guarded && matches!(record.outcome, Outcome::Rejected(_));
        if is_reject && self.streak.is_none() {
            self.streak =
                Some(Streak { events: 0, rejects: 0, held: 0, held_since: Instant::now() });
        }
        if let Some(streak) = &mut self.streak {
            if streak.held == 0 {
                streak.held_since = Instant::now();
            }
            streak.held += 1;
            streak.rejects += usize::from(is_reject);
            streak.events += usize::from(matches!(record.outcome, Outcome::Event(_)));
            self.streak.take_if(|s| s.rejects <= 9 * s.events || s.held > MOST_HELD);
        }
        self.span.records.push(record);
    }

    /// The rejects that are held back, in order.
    pub fn held_rejects(&self) -> impl Iterator<Item = &Reject> {
        self.span.records[self.first_held()..].iter().filter_map(|record| match &record.outcome {
            Outcome::Rejected(reject) => Some(&**reject),
            _ => None,
        })
    }

    /// The events of one offset are covered together, so they are held together.
    fn first_held(&self) -> usize {
        let records = &self.span.records;
        let first = records.len() - self.streak.as_ref().map_or(0, |streak| streak.held);
        records
            .get(first)
            .map_or(first, |held| records.partition_point(|record| record.offset < held.offset))
    }

    /// Whether there are too many rejects to go on. `has_ended` says that no more records come.
    pub fn is_flooded(&self, has_ended: bool) -> bool {
        self.streak.as_ref().is_some_and(|streak| {
            streak.rejects >= FLOOD || streak.rejects > FEW && (has_ended || self.is_overdue())
        })
    }

    pub fn is_overdue(&self) -> bool {
        self.streak.as_ref().is_some_and(|s| s.held > 0 && s.held_since.elapsed() >= LONGEST_HOLD)
    }

    /// Lets go of held records if the rejects are few, and they have waited or no more will come.
    pub fn relent(&mut self, has_ended: bool) {
        if let Some(streak) = &mut self.streak
            && streak.rejects <= FEW
            && (has_ended || streak.held_since.elapsed() >= PATIENCE)
        {
            streak.held = 0;
        }
    }

    /// Takes what has been read and is not held, if that is anything.
    pub fn take(&mut self) -> Option<Span> {
        let first_held = self.first_held();
        let Span { partition, offsets, records, .. } = &mut self.span;
        let held = records.split_off(first_held);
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
