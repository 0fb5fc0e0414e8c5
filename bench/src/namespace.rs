//! The namespace that every contender writes to.

use chrono::{DateTime, Utc};

/// Its name.
pub const NAME: &str = "bench";

/// The full name of one of its keys.
pub fn key(name: &str) -> String {
    format!("hotsieve:{{{NAME}}}:{name}")
}

/// The keys of the rankings that an event at `time` counts in.
pub fn rankings(time: DateTime<Utc>) -> [String; 2] {
    let hour = time.format("%Y-%m-%dT%H00Z");
    [key(&format!("terms:hour:{hour}")), key("terms:decayed")]
}
