//! The bytes of a block: the fresh events of one append.
//!
//! Ids and events are stored apart, because a fold deletes the events and a seal the ids. Events
//! are grouped by hour, and the appender fixes each hour and its day, so that workers with
//! different time zone databases still fold a block alike. All numbers are little-endian.
//!
//! ```text
//! ids     = id:i64 …
//! events  = section …
//! section = hour:i64  day:i32  length:u32  entry …
//! entry   = millis into the hour:u32  user:i64 (0 for none)  length:u16  term
//! ```

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::Datelike;

use crate::{Calendar, Day, Digest, Event, Hour, Invalid, Millis};

/// Packs events into a block.
#[derive(Debug)]
pub struct Builder {
    calendar: Calendar,
    ids: Vec<Digest>,
    newest: Millis,
    /// By the start of the hour: its end, and its entries.
    sections: BTreeMap<Millis, (Millis, Vec<u8>)>,
}

/// The fresh events of one append.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The ids of those that have one.
    pub ids: Vec<Digest>,
    /// The events, for [`sections`] to read.
    pub events: Vec<u8>,
    /// The time of the newest event, or 0.
    pub newest: Millis,
}

impl Builder {
    /// An empty block.
    pub fn new(calendar: Calendar) -> Self {
        Self { calendar, ids: Vec::new(), newest: 0, sections: BTreeMap::new() }
    }

    /// Adds an event.
    pub fn push(&mut self, event: &Event) {
        self.ids.extend(event.id);
        self.newest = self.newest.max(event.time);
        let (start, entries) = match self.sections.range_mut(..=event.time).next_back() {
            Some((&start, (end, entries))) if event.time < *end => (start, entries),
            _ => {
                let Range { start, end } = self.calendar.hour_times(self.calendar.hour(event.time));
                (start, &mut self.sections.entry(start).or_insert((end, Vec::new())).1)
            }
        };
        entries.extend_from_slice(&((event.time - start) as u32).to_le_bytes());
        entries.extend_from_slice(&event.user.unwrap_or(0).to_le_bytes());
        entries.extend_from_slice(&(event.term.len() as u16).to_le_bytes());
        entries.extend_from_slice(event.term.as_bytes());
    }

    /// The block.
    pub fn finish(self) -> Block {
        let mut events = Vec::new();
        for (start, (_, entries)) in self.sections {
            events.extend_from_slice(&start.to_le_bytes());
            events.extend_from_slice(&self.calendar.day(start).num_days_from_ce().to_le_bytes());
            events.extend_from_slice(&(entries.len() as u32).to_le_bytes());
            events.extend_from_slice(&entries);
        }
        Block { ids: self.ids, events, newest: self.newest }
    }
}

/// A block's events of one hour.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    /// The hour.
    pub hour: Hour,
    /// The day that the hour belongs to.
    pub day: Day,
    entries: &'a [u8],
}

/// An event as a block holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    /// How far into the section's hour it happened.
    pub millis: u32,
    /// Who searched, if known.
    pub user: Option<Digest>,
    /// The normalised term.
    pub term: &'a [u8],
}

impl<'a> Section<'a> {
    /// The section's events.
    pub fn entries(&self) -> impl Iterator<Item = Result<Entry<'a>, Invalid>> + use<'a> {
        items(self.entries, |rest| {
            let millis = u32::from_le_bytes(take(rest)?);
            let user = Some(Digest::from_le_bytes(take(rest)?)).filter(|&user| user != 0);
            let length = u16::from_le_bytes(take(rest)?);
            Some(Entry { millis, user, term: rest.split_off(..usize::from(length))? })
        })
    }
}

/// The sections of [`Block::events`].
pub fn sections(events: &[u8]) -> impl Iterator<Item = Result<Section<'_>, Invalid>> {
    items(events, |rest| {
        let hour = Hour(Millis::from_le_bytes(take(rest)?));
        let day = Day::from_num_days_from_ce_opt(i32::from_le_bytes(take(rest)?))?;
        let length = u32::from_le_bytes(take(rest)?);
        Some(Section { hour, day, entries: rest.split_off(..length as usize)? })
    })
}

/// Ids as the log stores them.
pub fn pack_ids(ids: &[Digest]) -> Vec<u8> {
    ids.iter().flat_map(|id| id.to_le_bytes()).collect()
}

/// The reverse of [`pack_ids`].
pub fn unpack_ids(bytes: &[u8]) -> impl Iterator<Item = Digest> {
    bytes.as_chunks().0.iter().map(|&id| Digest::from_le_bytes(id))
}

/// Calls `read` until `rest` is used up, or turns out to be cut short.
fn items<'a, T>(
    mut rest: &'a [u8],
    read: impl Fn(&mut &'a [u8]) -> Option<T>,
) -> impl Iterator<Item = Result<T, Invalid>> {
    std::iter::from_fn(move || {
        (!rest.is_empty()).then(|| {
            read(&mut rest).ok_or_else(|| {
                rest = &[];
                Invalid("a block is cut short".into())
            })
        })
    })
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}
