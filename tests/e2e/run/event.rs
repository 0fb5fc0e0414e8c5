//! Searches to send.

use std::ops::Range;

use chrono::DateTime;
use serde_json::json;

pub const SECOND: i64 = 1_000;
pub const HOUR: i64 = 3_600 * SECOND;
pub const DAY: i64 = 24 * HOUR;

/// Midnight on 1 January 2024, far enough back for any test's stream to stay in the past.
pub const START: i64 = 1_704_067_200 * SECOND;

#[derive(Clone)]
pub struct Event {
    pub id: u64,
    pub time: i64,
    pub term: String,
}

impl Event {
    /// Even ids share a few terms. An odd id has a term of its own, so it can be looked up.
    pub fn new(id: u64, time: i64) -> Self {
        let term = match id % 2 {
            0 => format!("popular {}", id % 14),
            _ => format!("rare {id}"),
        };
        Self { id, time, term }
    }

    pub fn json(&self) -> String {
        let Self { id, time, term } = self;
        json!({"event_id": id, "timestamp": time, "user_id": id % 20, "term": term}).to_string()
    }
}

/// These ids, a tenth of a second apart. The same id is always the same event.
pub fn events(ids: Range<u64>) -> impl Iterator<Item = Event> {
    ids.map(|id| Event::new(id, START + id as i64 * SECOND / 10))
}

/// These ids, all at `time`.
pub fn events_at(time: i64, ids: Range<u64>) -> impl Iterator<Item = Event> {
    ids.map(move |id| Event::new(id, time))
}

/// `time` in UTC, by a `strftime` pattern.
pub fn format_time(time: i64, pattern: &str) -> String {
    DateTime::from_timestamp_millis(time).unwrap().format(pattern).to_string()
}
