//! The stretch of time that a query asks about.

use std::ops::Range;

use crate::time::{DAY, HOUR, Millis};
use crate::{Calendar, Day};

/// A run of whole local hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// The hour that holds this time.
    Hour(Millis),
    /// A local day.
    Day(Day),
    /// This much time in whole hours, up to and including the hour of the newest event.
    Last(Millis),
}

impl Default for Window {
    fn default() -> Self {
        Self::Last(DAY)
    }
}

impl Window {
    /// The times in the window, given the time of the `newest` event.
    pub fn times(self, calendar: Calendar, newest: Millis) -> Range<Millis> {
        match self {
            Self::Hour(time) => calendar.hour_times(calendar.hour(time)),
            Self::Day(day) => calendar.day_times(day),
            Self::Last(length) => {
                let end = calendar.hour_times(calendar.hour(newest)).end;
                calendar.hour(end - length.max(HOUR)).0..end
            }
        }
    }
}
