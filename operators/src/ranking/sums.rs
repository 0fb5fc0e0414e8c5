//! Sums a fold's events by set and term.
//!
//! A term's decayed score is `log2` of the sum of `2^(t / half-life)` over its events. It sorts as
//! the decayed weight at any later time does, and never overflows. The arithmetic is `libm`'s, which
//! gives the same bits on every machine, because the order of a fold's writes rests on it.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet};

use hotsieve_schemas::block::{Entry, Section};
use hotsieve_schemas::{Hour, Keys, Millis, Period, Rules};
use serde::{Deserialize, Serialize};

use super::table::{Sum, Table, Terms};
use crate::fold::{Addition, Members, Write};

/// One in this many of a set's terms, those with the most events, are never held back.
const TERMS_A_HEAD_TERM: usize = 32;

/// A sorted set that a fold adds to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Set {
    Hour(Millis),
    Decayed,
}

pub(crate) struct Sums {
    rules: Rules,
    tables: BTreeMap<Set, Table>,
    /// The hours of the latest block, which the next fold is likely to add to as well.
    open: BTreeSet<Set>,
    /// The sets whose sums began in an earlier fold.
    taken_over: BTreeSet<Set>,
    newest: Millis,
}

/// The sums of one hour.
pub(crate) struct HourSums<'a> {
    table: &'a mut Table,
    hour: Hour,
    newest: &'a mut Millis,
    half_lives_a_milli: f64,
}

impl HourSums<'_> {
    /// Adds events, and gives `note` each one and whether it is the first of its term.
    pub fn add(&mut self, entries: &[Entry], mut note: impl FnMut(&Entry, bool)) {
        self.table.update(
            entries,
            |entry| entry.term,
            |entry, sum| {
                *self.newest = (self.hour.0 + Millis::from(entry.millis)).max(*self.newest);
                sum.events += 1;
                sum.weight += libm::exp2(f64::from(entry.millis) * self.half_lives_a_milli);
                note(entry, sum.events == 1);
            },
        );
    }
}

impl Sums {
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            tables: BTreeMap::new(),
            open: BTreeSet::new(),
            taken_over: BTreeSet::new(),
            newest: 0,
        }
    }

    /// Takes over part of the tail that the fold before held back.
    pub fn take_over(&mut self, set: Set, terms: Vec<(&str, Sum)>) {
        self.taken_over.insert(set);
        let table = self.tables.entry(set).or_default();
        table.update(&terms, |(term, _)| term.as_bytes(), |&(_, held), sum| *sum = held);
    }

    pub fn begin_block(&mut self) {
        self.open.clear();
    }

    pub fn of(&mut self, section: &Section) -> HourSums<'_> {
        let set = Set::Hour(section.hour.0);
        self.open.insert(set);
        HourSums {
            table: self.tables.entry(set).or_default(),
            hour: section.hour,
            newest: &mut self.newest,
            half_lives_a_milli: self.rules.half_lives(1),
        }
    }

    /// The time of the newest event, or 0.
    pub fn newest(&self) -> Millis {
        self.newest
    }

    /// The writes. They hold back the tail of the sets that will be added to again, unless they
    /// have over `hold` terms.
    pub fn into_writes(mut self, keys: &Keys, hold: usize) -> Vec<Write> {
        let mut decayed = self.tables.remove(&Set::Decayed).unwrap_or_default();
        let mut sets = Vec::new();
        for (set, table) in self.tables {
            let mut terms = table.into_terms();
            if let Set::Hour(start) = set {
                decay(&mut terms, self.rules.half_lives(start), &mut decayed);
            }
            sets.push((set, terms));
        }
        sets.push((Set::Decayed, decayed.into_terms()));

        self.open.insert(Set::Decayed);
        let open = sets.iter().filter(|(set, _)| self.open.contains(set));
        if open.map(|(_, terms)| terms.len()).sum::<usize>() > hold {
            self.open.clear();
        }
        let (mut writes, mut tails) = (Vec::new(), Vec::new());
        for (set, mut terms) in sets {
            if self.open.contains(&set) {
                let members = Members::Tail(set, split_off_tail(&mut terms));
                tails.push(Write { key: keys.log("tail:next"), period: None, members });
            }
            writes.push(write(set, terms, self.taken_over.contains(&set), keys));
        }
        writes.into_iter().chain(tails).collect()
    }
}

/// Leaves the head. The tail lists the head's terms too, with nothing to add to them.
fn split_off_tail(terms: &mut Terms) -> Terms {
    let mut events: Vec<_> = terms.iter().map(|(_, sum)| Reverse(sum.events)).collect();
    let rank = terms.len().div_ceil(TERMS_A_HEAD_TERM);
    let most_in_tail = if rank < events.len() { events.select_nth_unstable(rank).1.0 } else { 0 };
    let mut head = Vec::new();
    for term in terms.iter_mut().filter(|(_, sum)| sum.events > most_in_tail) {
        head.push(term.clone());
        term.1 = Sum { is_written: true, ..Sum::default() };
    }
    terms.sort_unstable_by(|a, b| by_bytes(&a.0, &b.0));
    std::mem::replace(terms, head)
}

/// Moves the weights of an hour that starts at `start` half-lives to the `decayed` set.
fn decay(terms: &mut Terms, start: f64, decayed: &mut Table) {
    let weighty: Vec<_> = terms.iter().filter(|(_, sum)| sum.weight > 0.0).collect();
    decayed.update(
        &weighty,
        |(term, _)| term.as_bytes(),
        |(_, sum), total| {
            let weight = start + libm::log2(sum.weight);
            total.weight = if total.events == 0 { weight } else { log_sum(total.weight, weight) };
            total.events += sum.events;
        },
    );
    terms.iter_mut().for_each(|(_, sum)| sum.weight = 0.0);
}

fn log_sum(a: f64, b: f64) -> f64 {
    a.max(b) + libm::log2(1.0 + libm::exp2(-(a - b).abs()))
}

/// Best first: Redis then finds each new term's place at the very start of its set.
fn write(set: Set, mut terms: Terms, is_taken_over: bool, keys: &Keys) -> Write {
    terms.retain(|(_, sum)| sum.events > 0);
    let (key, period, addition) = match set {
        Set::Hour(start) => {
            let period = Period::Hour(Hour(start));
            (keys.ranking(period), Some(period), Addition::Sum)
        }
        Set::Decayed => (keys.decayed(), None, Addition::LogSum),
    };
    terms.sort_unstable_by(|(a, of_a), (b, of_b)| {
        let by_score = addition.score(of_b).total_cmp(&addition.score(of_a));
        of_b.is_written.cmp(&of_a.is_written).then(by_score).then_with(|| by_bytes(b, a))
    });
    Write { key, period, members: Members::Scores { terms, addition, is_taken_over } }
}

/// Byte order. The first eight bytes nearly always decide it, and without a call to `memcmp`.
fn by_bytes(a: &str, b: &str) -> Ordering {
    match (a.as_bytes().first_chunk(), b.as_bytes().first_chunk()) {
        (Some(&a), Some(&b)) if a != b => u64::from_be_bytes(a).cmp(&u64::from_be_bytes(b)),
        _ => a.cmp(b),
    }
}
