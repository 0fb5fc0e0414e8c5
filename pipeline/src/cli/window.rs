//! The flags that name a window.

use anyhow::Result;
use chrono::Datelike;
use clap::Args;
use hotsieve_schemas::{Day, Invalid, Millis, Rules, Window, time};

#[derive(Args, Clone, Default)]
#[group(id = "window", multiple = false)]
#[command(next_help_heading = "Window, in the namespace's time zone")]
pub struct WindowFlags {
    /// One hour, such as 2027-01-01T09
    #[arg(long)]
    hour: Option<String>,
    /// One day, such as 2027-01-01
    #[arg(long, value_parser = day)]
    day: Option<Day>,
    /// The whole hours up to the newest event [default: 24h]
    #[arg(long, value_name = "LENGTH", value_parser = whole_hours)]
    last: Option<Millis>,
}

impl WindowFlags {
    pub fn window(&self, rules: &Rules) -> Result<Window, Invalid> {
        Ok(match self {
            Self { hour: Some(hour), .. } => Window::Hour(read_time("--hour", hour, rules)?),
            Self { day: Some(day), .. } => Window::Day(*day),
            Self { last, .. } => last.map_or_else(Window::default, Window::Last),
        })
    }
}

/// The time that `flag` was given, in the namespace's zone unless it names another.
pub fn read_time(flag: &str, text: &str, rules: &Rules) -> Result<Millis, Invalid> {
    let time = time::Reader::new(rules.timezone, None).read(text);
    time.map_err(|problem| Invalid(format!("{flag}: {problem}. Write it like 2027-01-01T09")))
}

fn day(text: &str) -> Result<Day, &'static str> {
    let day = text.parse().ok().filter(|day: &Day| (1970..=9999).contains(&day.year()));
    day.ok_or("a day is a date from 1970 on, written like 2027-01-01")
}

fn whole_hours(text: &str) -> Result<Millis, Invalid> {
    match time::length(text)? {
        length if length % time::HOUR == 0 => Ok(length),
        _ => Err(Invalid("a window is a whole number of hours".into())),
    }
}
