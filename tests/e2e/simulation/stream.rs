//! A made-up topic: a few days of searches with copies, rejects, skips and holes.

use std::ops::Range;

use hotsieve_schemas::time::HOUR;
use hotsieve_schemas::{
    DigestKey, Event, Millis, Outcome, Partition, Reason, Record, Reject, Skip, Span,
};

use super::link::Dice;

pub const KEY: DigestKey = DigestKey(7);
pub const START: Millis = 1_767_225_600_000;

const PARTITIONS: usize = 3;

#[derive(Clone, Debug)]
pub enum Item {
    Search {
        id: String,
        time: Millis,
        user: String,
        term: String,
    },
    Tombstone,
    Garbage,
    /// An offset without a record.
    Marker,
}

/// The items of each partition, by offset.
pub struct Stream(pub Vec<Vec<Item>>);

impl Stream {
    pub fn new(dice: &Dice) -> Self {
        let mut partitions = vec![Vec::new(); PARTITIONS];
        let mut searches: Vec<Item> = Vec::new();
        let (mut time, step) = (START, [HOUR / 60, HOUR][dice.below(2)]);
        for n in 0..40 + dice.below(80) {
            let item = match dice.below(20) {
                0 => Item::Tombstone,
                1 => Item::Garbage,
                2 => Item::Marker,
                // No copy comes later than the dedup window after its first.
                3..9 if !searches.is_empty() => {
                    searches[searches.len() - 1 - dice.below(searches.len().min(23))].clone()
                }
                _ => {
                    time += dice.below(step as usize) as Millis;
                    let (user, term) =
                        (format!("u{}", dice.below(9)), format!("t{}", dice.below(6)));
                    searches.push(Item::Search { id: n.to_string(), time, user, term });
                    searches[searches.len() - 1].clone()
                }
            };
            partitions[dice.below(PARTITIONS)].push(item);
        }
        Self(partitions)
    }

    pub fn partitions(&self) -> Vec<Partition> {
        (0..PARTITIONS)
            .map(|number| Partition::kafka("cluster", "id", "topic", number as i32))
            .collect()
    }

    pub fn ends(&self) -> Vec<(Partition, u64)> {
        self.partitions().into_iter().zip(self.0.iter().map(|items| items.len() as u64)).collect()
    }

    pub fn span(&self, number: usize, offsets: Range<u64>) -> Span {
        let record = |offset: u64| {
            let outcome = match &self.0[number][offset as usize] {
                Item::Search { id, time, user, term } => Outcome::Event(Event::plain(
                    Some(KEY.digest(id)),
                    *time,
                    Some(KEY.digest(user)),
                    term,
                )),
                Item::Tombstone => Outcome::Skipped(Skip::Tombstone),
                Item::Garbage => {
                    let position = format!("{number}:{offset}");
                    Outcome::Rejected(Box::new(Reject { position, reason: Reason::new("garbage") }))
                }
                Item::Marker => return None,
            };
            Some(Record { offset, outcome })
        };
        let records = offsets.clone().filter_map(record).collect();
        let mut span =
            Span { partition: self.partitions().swap_remove(number), offsets, records, time: None };
        span.time = span.events().map(|event| event.time).max();
        span
    }
}
