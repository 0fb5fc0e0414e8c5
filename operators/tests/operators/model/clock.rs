//! A zone's hours and days, found by reading its clocks every quarter of an hour.

use chrono::{DateTime, Datelike, Timelike};
use hotsieve_schemas::time::{DAY, MINUTE};
use hotsieve_schemas::{Day, Millis, Rules};

use super::Times;

/// Far enough for the window before the longest.
const REACH: Millis = 20 * DAY;

/// The start and the date of each hour.
pub struct Clock(Vec<(Millis, Day)>);

impl Clock {
    pub fn around(middle: Millis, rules: &Rules) -> Self {
        let if_on_the_hour = |time| {
            let local = DateTime::from_timestamp_millis(time)?.with_timezone(&rules.timezone);
            (local.minute() == 0).then(|| (time, local.date_naive()))
        };
        let quarters = (middle - REACH..middle + REACH).step_by(15 * MINUTE as usize);
        Self(quarters.filter_map(if_on_the_hour).collect())
    }

    pub fn hour(&self, time: Millis) -> Times {
        let place = self.place(time);
        self.0[place].0..self.0[place + 1].0
    }

    /// The starts of the hours in `times`.
    pub fn hours(&self, times: &Times) -> impl Iterator<Item = Millis> {
        self.0[self.place(times.start)..self.place(times.end)].iter().map(|&(start, _)| start)
    }

    pub fn date(&self, time: Millis) -> Day {
        self.0[self.place(time)].1
    }

    pub fn day(&self, time: Millis) -> Times {
        self.days(self.date(time), self.date(time))
    }

    pub fn week(&self, day: Day) -> Times {
        let monday = day - chrono::Days::new(day.weekday().num_days_from_monday().into());
        self.days(monday, monday + chrono::Days::new(6))
    }

    pub fn days(&self, first: Day, last: Day) -> Times {
        let start = self.0.partition_point(|&(_, date)| date < first);
        let end = self.0.partition_point(|&(_, date)| date <= last);
        self.0[start].0..self.0[end].0
    }

    fn place(&self, time: Millis) -> usize {
        self.0.partition_point(|&(start, _)| start <= time) - 1
    }
}
