//! Unique users and terms, as HyperLogLogs of their digests.
//!
//! A HyperLogLog keeps, for each of its 16,384 registers, only the rarest hash that fell into it.
//! A fold works out which element that is and sends no other, so the result is bit for bit what
//! adding them all would give. The hash is part of Redis's stored format, and cannot change.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use hotsieve_schemas::block::Section;
use hotsieve_schemas::{Day, Digest, DigestKey, Hour, Keys, Period, Unique, Window};

use crate::connection::command;
use crate::fold::{Members, Write};
use crate::{Namespace, Result, Scope};

const REGISTERS: usize = 1 << 14;

/// Estimates with a standard error of 0.81%.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uniques {
    /// What the answer covers.
    pub scope: Scope,
    /// Distinct users.
    pub users: u64,
    /// Distinct terms.
    pub terms: u64,
}

impl Namespace {
    /// The distinct users and terms of `window`.
    pub async fn uniques(&self, window: Window) -> Result<Uniques> {
        loop {
            let view = self.view(window).await?;
            // Folds write to a day's HyperLogLogs too, so those of its hours add nothing.
            let days = view.days.iter().copied().map(Period::Day);
            let periods: Vec<_> =
                days.chain(view.loose_hours.iter().copied().map(Period::Hour)).collect();
            let count = |unique| {
                let keys: Vec<_> = periods.iter().map(|&p| self.keys.uniques(unique, p)).collect();
                command!("PFCOUNT", keys)
            };
            let (users, terms) = match periods[..] {
                [] => (0, 0),
                _ => self.redis.calls(Unique::ALL.map(count)).await?,
            };
            if self.is_undisturbed(&view).await? {
                return Ok(Uniques { scope: view.scope, users, terms });
            }
        }
    }
}

/// The elements that decide a HyperLogLog.
#[derive(Default)]
struct Sketch {
    /// By register, the rarest element and its rarity.
    rarest: HashMap<u16, (u8, Digest)>,
    /// The least that beats each register's element. A table this small stays in the cache, but
    /// it is made only for a sketch that is busy.
    to_beat: Vec<u8>,
}

impl Sketch {
    fn add(&mut self, element: Digest) {
        let hash = murmur_64a(element.cast_unsigned());
        let register = hash as usize % REGISTERS;
        let rarity = (hash / REGISTERS as u64).trailing_zeros() as u8;
        if let Some(to_beat) = self.to_beat.get_mut(register) {
            if rarity < *to_beat {
                return;
            }
            *to_beat = rarity + 1;
        } else if self.rarest.len() > REGISTERS / 16 {
            self.to_beat = vec![0; REGISTERS];
        }
        let kept = self.rarest.entry(register as u16).or_insert((rarity, element));
        if rarity > kept.0 {
            *kept = (rarity, element);
        }
    }

    fn elements(&self) -> Vec<Digest> {
        let mut elements: Vec<_> = self.rarest.values().map(|&(_, element)| element).collect();
        elements.sort_unstable();
        elements
    }
}

/// MurmurHash64A of eight little-endian bytes, with the seed that Redis uses.
fn murmur_64a(word: u64) -> u64 {
    const M: u64 = 0xc6a4_a793_5bd1_e995;
    let shuffle = |bits: u64| bits ^ (bits >> 47);
    let word = shuffle(word.wrapping_mul(M)).wrapping_mul(M);
    let hash = (0xadc8_3b19 ^ M.wrapping_mul(8) ^ word).wrapping_mul(M);
    shuffle(shuffle(hash).wrapping_mul(M))
}

/// The sketches of a fold.
pub(crate) struct Sketches {
    key: DigestKey,
    hours: BTreeMap<(Hour, Day), [Sketch; 2]>,
}

/// The sketches of one hour.
pub(crate) struct HourSketches<'a> {
    key: DigestKey,
    users: &'a mut Sketch,
    terms: &'a mut Sketch,
}

impl HourSketches<'_> {
    pub fn add(&mut self, user: Option<Digest>, term: Option<&[u8]>) {
        if let Some(user) = user {
            self.users.add(user);
        }
        if let Some(term) = term {
            self.terms.add(self.key.digest(term));
        }
    }
}

impl Sketches {
    pub fn new(key: DigestKey) -> Self {
        Self { key, hours: BTreeMap::new() }
    }

    pub fn of(&mut self, section: &Section) -> HourSketches<'_> {
        let [users, terms] = self.hours.entry((section.hour, section.day)).or_default();
        HourSketches { key: self.key, users, terms }
    }

    pub fn into_writes(self, keys: &Keys) -> Vec<Write> {
        let mut periods = BTreeMap::<_, Sketch>::new();
        for ((hour, day), sketches) in self.hours {
            for (unique, sketch) in Unique::ALL.into_iter().zip(sketches) {
                for element in sketch.elements() {
                    periods.entry((Period::Hour(hour), unique)).or_default().add(element);
                    periods.entry((Period::Day(day), unique)).or_default().add(element);
                }
            }
        }
        let write = |((period, unique), sketch): (_, Sketch)| Write {
            key: keys.uniques(unique, period),
            period: Some(period),
            members: Members::Elements(sketch.elements()),
        };
        periods.into_iter().map(write).collect()
    }
}
