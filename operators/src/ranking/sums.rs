//! Sums a fold's events by hour and term.
//!
//! A term's decayed score is `log2` of the sum of `2^(t / half-life)` over its events. It sorts as
//! the decayed weight at any later time does, and never overflows.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use hotsieve_schemas::block::{Entry, Section};
use hotsieve_schemas::{Hour, Keys, Millis, Period, Rules};

use crate::fold::{Members, Term, Write};

pub(crate) struct Sums {
    rules: Rules,
    hours: BTreeMap<Hour, HashMap<Term, Sum>>,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    count: u32,
    /// How far into the hour the newest event is.
    newest: u32,
    /// An event at the start of the hour weighs 1.
    weight: f64,
}

/// The sums of one hour.
pub(crate) struct HourSums<'a> {
    terms: &'a mut HashMap<Term, Sum>,
    half_lives_a_milli: f64,
}

impl HourSums<'_> {
    /// Adds an event, and says whether it is the first of its term.
    pub fn add(&mut self, entry: &Entry) -> bool {
        let first = || (Term::from_slice(entry.term), Sum::default());
        let (_, sum) = self.terms.raw_entry_mut().from_key(entry.term).or_insert_with(first);
        sum.count += 1;
        sum.newest = sum.newest.max(entry.millis);
        sum.weight += (f64::from(entry.millis) * self.half_lives_a_milli).exp2();
        sum.count == 1
    }
}

/// One term's weight, and whole numbers that roughly order it among others.
struct Decayed {
    term: Term,
    log_weight: f64,
    count: u32,
    newest: Millis,
}

impl Sums {
    pub fn new(rules: Rules) -> Self {
        Self { rules, hours: BTreeMap::new() }
    }

    pub fn of(&mut self, section: &Section) -> HourSums<'_> {
        let terms = self.hours.entry(section.hour).or_default();
        HourSums { terms, half_lives_a_milli: self.rules.half_lives(1) }
    }

    /// The time of the newest event, or 0.
    pub fn newest(&self) -> Millis {
        self.hours.last_key_value().map_or(0, |(hour, terms)| {
            hour.0 + Millis::from(terms.values().map(|sum| sum.newest).max().unwrap_or(0))
        })
    }

    /// The writes, each nearly in its set's own order, which more than halves Redis's work. The
    /// order rests on bytes and whole numbers alone, so every machine finds the same one.
    pub fn into_writes(self, keys: &Keys) -> Vec<Write> {
        let mut writes = Vec::new();
        let mut decayed = Vec::with_capacity(self.hours.values().map(HashMap::len).sum());
        for (hour, terms) in self.hours {
            let mut terms: Vec<_> = terms.into_iter().collect();
            terms.sort_unstable_by(|(a, _), (b, _)| by_bytes(a, b));
            decayed.extend(terms.iter().map(|(term, sum)| Decayed {
                term: term.clone(),
                log_weight: self.rules.half_lives(hour.0) + sum.weight.log2(),
                count: sum.count,
                newest: hour.0 + Millis::from(sum.newest),
            }));
            let mut counts: Vec<_> =
                terms.into_iter().map(|(term, sum)| (term, sum.count)).collect();
            counts.sort_by_key(|&(_, count)| count);
            let period = Period::Hour(hour);
            let members = Members::Counts(counts);
            writes.push(Write { key: keys.ranking(period), period: Some(period), members });
        }
        let members = Members::LogWeights(by_term(decayed));
        writes.push(Write { key: keys.decayed(), period: None, members });
        writes
    }
}

/// Byte order. The first eight bytes nearly always decide it, and without a call to `memcmp`.
fn by_bytes(a: &[u8], b: &[u8]) -> Ordering {
    match (a.first_chunk(), b.first_chunk()) {
        (Some(&a), Some(&b)) if a != b => u64::from_be_bytes(a).cmp(&u64::from_be_bytes(b)),
        _ => a.cmp(b),
    }
}

/// Merges each term's hours.
fn by_term(mut decayed: Vec<Decayed>) -> Vec<(Term, f64)> {
    decayed.sort_by(|a, b| by_bytes(&a.term, &b.term));
    decayed.dedup_by(|later, kept| {
        let same = later.term == kept.term;
        if same {
            let (a, b) = (kept.log_weight, later.log_weight);
            kept.log_weight = a.max(b) + (1.0 + (-(a - b).abs()).exp2()).log2();
            kept.count += later.count;
            kept.newest = later.newest;
        }
        same
    });
    decayed.sort_unstable_by(|a, b| {
        (a.count, a.newest).cmp(&(b.count, b.newest)).then_with(|| a.term.cmp(&b.term))
    });
    decayed.into_iter().map(|decayed| (decayed.term, decayed.log_weight)).collect()
}
