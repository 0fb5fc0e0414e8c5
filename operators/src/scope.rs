//! Which keys hold a window, and what an answer from them is worth.
//!
//! A day is always its own set plus its remaining hours, wherever a move has got to.

use std::ops::Range;

use chrono::Datelike;
use hotsieve_schemas::{Day, Hour, Keys, Millis, Period, Window};

use crate::connection::{Script, command};
use crate::{Error, Namespace, Result};

/// What an answer covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The times asked about.
    pub times: Range<Millis>,
    /// The time of the newest event in the rankings, if there is one.
    pub as_of: Option<Millis>,
    /// Whether nothing in the window has expired, and no backlog may hold more of it.
    pub complete: bool,
}

/// A period's entry in the index of hours or of days.
pub(crate) struct Listing {
    pub index: String,
    pub rank: i64,
    pub name: String,
}

impl Listing {
    pub fn of(period: Period, keys: &Keys) -> Self {
        let (index, rank) = match period {
            Period::Hour(hour) => (keys.hours(), hour.0),
            Period::Day(day) => (keys.days(), day_rank(day)),
        };
        Self { index, rank, name: period.to_string() }
    }
}

pub(crate) fn day_rank(day: Day) -> i64 {
    day.num_days_from_ce().into()
}

/// The periods that have keys within some times, and the horizons at that instant.
pub(crate) struct Periods {
    pub hours: Vec<Hour>,
    /// Only those that lie wholly within the times.
    pub days: Vec<Day>,
    pub newest: Option<Millis>,
    /// Earlier hours are being moved into their days.
    pub hours_from: Millis,
    /// Everything earlier is being removed.
    pub kept_from: Millis,
    moves: u64,
}

/// The periods that make up a window.
pub(crate) struct View {
    pub scope: Scope,
    /// The days that are whole in the window, and kept whole.
    pub days: Vec<Day>,
    /// The remaining hours of those days.
    pub hours_in_days: Vec<Hour>,
    /// The window's other hours.
    pub loose_hours: Vec<Hour>,
    moves: u64,
}

impl View {
    /// The periods whose rankings add up to the window's.
    pub fn periods(&self) -> impl Iterator<Item = Period> {
        let hours = self.hours_in_days.iter().chain(&self.loose_hours);
        self.days.iter().copied().map(Period::Day).chain(hours.copied().map(Period::Hour))
    }
}

impl Namespace {
    pub(crate) async fn periods(&self, times: Range<Millis>) -> Result<Periods> {
        let calendar = self.rules().calendar();
        let days =
            (day_rank(calendar.day(times.start - 1)) + 1, day_rank(calendar.day(times.end)) - 1);
        let keys = [self.keys.state(), self.keys.hours(), self.keys.days()];
        let call = Script::Scope.call(&keys, (times.start, times.end - 1, days));
        type Ranks = Vec<(String, f64)>;
        type Time = Option<Millis>;
        let (newest, hours_from, kept_from, moves, hours, days): (
            _,
            Time,
            Time,
            Option<u64>,
            Ranks,
            Ranks,
        ) = self.redis.call(call).await?;
        let days = days.iter().map(|(_, rank)| Day::from_num_days_from_ce_opt(*rank as i32));
        Ok(Periods {
            hours: hours.iter().map(|(_, rank)| Hour(*rank as Millis)).collect(),
            days: days.collect::<Option<_>>().ok_or_else(|| Error::damaged("a day has no date"))?,
            newest,
            hours_from: hours_from.unwrap_or(0),
            kept_from: kept_from.unwrap_or(0),
            moves: moves.unwrap_or(0),
        })
    }

    pub(crate) async fn view(&self, window: Window) -> Result<View> {
        let calendar = self.rules().calendar();
        let (now, progress) = tokio::try_join!(self.periods(0..0), self.progress())?;
        let anchor = now.newest.unwrap_or_else(|| chrono::Utc::now().timestamp_millis());
        let times = window.times(calendar, anchor);
        let Periods { hours, mut days, newest, hours_from, kept_from, moves } =
            self.periods(times.clone()).await?;

        days.retain(|&day| calendar.day_times(day).start >= kept_from);
        let (hours_in_days, mut loose_hours): (_, Vec<_>) =
            hours.into_iter().partition(|hour| days.binary_search(&calendar.day(hour.0)).is_ok());
        loose_hours.retain(|hour| hour.0 >= hours_from.max(kept_from));
        // Only the window's first and last day can be partial, and need their hours.
        let needs_expired_hours = [times.start, times.end].into_iter().any(|edge| {
            let day_start = calendar.day_start(edge);
            edge != day_start && day_start.max(times.start) < hours_from
        });
        let complete =
            times.start >= kept_from && !needs_expired_hours && !progress.may_add_before(times.end);
        let scope = Scope { times, as_of: newest, complete };
        Ok(View { scope, days, hours_in_days, loose_hours, moves })
    }

    /// The scope of an answer about everything so far.
    pub(crate) async fn scope_of_all(&self) -> Result<Scope> {
        let (now, progress) = tokio::try_join!(self.periods(0..0), self.progress())?;
        let times = now.kept_from..now.newest.unwrap_or(0);
        Ok(Scope { times, as_of: now.newest, complete: !progress.may_add_before(Millis::MAX) })
    }

    /// Whether no part of `view` can have moved or expired since it was taken.
    pub(crate) async fn is_undisturbed(&self, view: &View) -> Result<bool> {
        let read = command!("HMGET", self.keys.state(), "moves", "hours_from");
        let (moves, hours_from): (Option<u64>, Option<Millis>) = self.redis.call(read).await?;
        Ok(moves.unwrap_or(0) == view.moves || view.scope.times.start >= hours_from.unwrap_or(0))
    }
}
