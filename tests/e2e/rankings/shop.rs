//! A namespace filled through `hotsieve ingest`, and short ways to ask it.

use std::process::Command;

use hotsieve_harness::Redis;
use serde_json::{Value, json};

use crate::files::{ingest, write};
use crate::program::{Finish, hotsieve, terms};

/// So many searches for `term` at `time`.
pub fn times(count: usize, time: &str, term: &str) -> Vec<Value> {
    vec![json!({"timestamp": time, "term": term}); count]
}

pub struct Shop(pub Redis);

impl Shop {
    /// A namespace that has read `events` under the settings file `toml`.
    pub fn with(toml: &str, events: &[Value]) -> Self {
        let shop = Self(Redis::start());
        shop.ingest(toml, events).text();
        shop
    }

    /// Reads `events`, which have no ids, and need no time.
    pub fn ingest(&self, toml: &str, events: &[Value]) -> Command {
        let line = |event: &Value| {
            let mut event = event.clone();
            event.as_object_mut().unwrap().entry("timestamp").or_insert(json!("2024-05-01T09:30"));
            format!("{event}\n")
        };
        write(&self.0, "shop.toml", toml);
        ingest(&self.0, "--id none --config shop.toml", events.iter().map(line).collect::<String>())
    }

    pub fn run(&self, arguments: &str) -> Command {
        hotsieve(&self.0, arguments)
    }

    /// The ranking as `term=score …`.
    pub fn top(&self, flags: &str) -> String {
        let result = self.run(&format!("top {flags}")).json();
        let show =
            |(term, score): (&str, f64)| format!("{term}={}", (score * 100.0).round() / 100.0);
        terms(&result).into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    /// The rows of a command's table as CSV, with a space after each but the last.
    pub fn rows(&self, arguments: &str) -> String {
        self.run(arguments).arg("--csv").text().lines().skip(1).collect::<Vec<_>>().join(" ")
    }
}
