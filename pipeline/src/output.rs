//! Results on standard output, and logs on standard error.

use std::io::{self, IsTerminal, Write};

use anyhow::Result;
use hotsieve_operators::Scope;
use hotsieve_schemas::{Counters, Rules, time};
use indicatif::HumanCount;
use serde_json::{Value, json};

/// A result, for programs and for people.
pub struct Report {
    pub json: Value,
    pub text: String,
}

impl Report {
    pub fn print(&self, as_json: bool) -> Result<()> {
        let text = if as_json {
            self.json.to_string()
        } else {
            self.text.lines().map(plain).collect::<Vec<_>>().join("\n")
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }

    /// Both reports as one.
    pub fn and(mut self, more: Self) -> Self {
        if let (Value::Object(fields), Value::Object(more)) = (&mut self.json, more.json) {
            fields.extend(more);
        }
        Self { text: format!("{}\n{}", self.text, more.text), ..self }
    }

    /// The heading of an answer: its window, its time, and whether it is complete.
    pub fn of_scope(title: &str, scope: &Scope, rules: &Rules) -> Self {
        let display = |time| time::display(rules.timezone, time);
        let (from, to, as_of) =
            (display(scope.times.start), display(scope.times.end), scope.as_of.map(display));
        let since = if scope.times.start == 0 { String::new() } else { format!(" from {from}") };
        let newest = as_of.as_ref().map_or("No events yet".into(), |time| format!("As of {time}"));
        let state = if scope.complete {
            "complete"
        } else {
            "incomplete: part has expired, or is still being read"
        };
        Self {
            text: format!("{title}{since} to {to}\n{newest}; {state}\n"),
            json: json!({"window": {"from": from, "to": to}, "as_of": as_of, "complete": scope.complete}),
        }
    }

    pub fn of_counters(counters: Counters) -> Self {
        let Counters { read, counted, duplicates, rejected, skipped } = counters;
        let [read, counted, duplicates, skipped] =
            [read, counted, duplicates, skipped].map(HumanCount);
        let hint = if rejected > 0 { " (see `hotsieve rejects`)" } else { "" };
        let rejected = HumanCount(rejected);
        Self {
            text: format!(
                "{read} read: {counted} counted, {duplicates} duplicates, {skipped} skipped, {rejected} rejected{hint}"
            ),
            json: json!(counters),
        }
    }
}

/// `text` with its control characters spelled out, so that it cannot steer a terminal.
pub fn plain(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// Whether `error` only says that the reader of standard output has gone, as `head` does.
pub fn is_closed(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

pub fn start_logs(level: tracing::Level) {
    tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_target(false)
        .with_max_level(level)
        .init();
}

/// Whether a person is watching standard output.
pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}
