//! Frees old data, by stream time and in bounded steps.
//!
//! **Nothing is removed unless it is past a horizon that is stored in the namespace**, and a
//! horizon moves only if the log still has the head that it was worked out from. So a worker that
//! wakes late, or whose Redis has gone back, expires nothing early. All of it works on a full Redis.

use std::collections::BTreeMap;

use hotsieve_schemas::{Hour, Millis, Period, Retention, Unique};
use redis::Cmd;

use crate::connection::Script;
use crate::dedup::Slice;
use crate::scope::{Listing, Periods};
use crate::{Error, Namespace, Progress, Result};

/// A term is pruned when it weighs less than one event this many half-lives old.
const NEGLIGIBLE_HALF_LIVES: Millis = 24;

impl Namespace {
    /// Moves stream time to where `progress` has reached. [`Self::remove_expired`] acts on it.
    pub async fn retain(&self, progress: &Progress, retention: Retention) -> Result<()> {
        let Some(now) = progress.time_reached() else { return Ok(()) };
        let calendar = self.rules().calendar();
        let ago = |length: Millis| (now - length).max(0);
        let horizons = [
            ("stream_time", now),
            ("slices_from", ago(retention.dedup_window)),
            ("hours_from", calendar.hour(ago(retention.hours.min(retention.days))).0),
            ("kept_from", calendar.day_start(ago(retention.days))),
            ("weights_from", ago(NEGLIGIBLE_HALF_LIVES * self.rules().half_life)),
        ];
        self.advance(progress, &horizons).await.map(drop)
    }

    /// Removes the hours, days and ids before `time`, and skips such events from now on. Gives the time used:
    /// the start of its hour, or of its day if that day's hours have begun to merge.
    pub async fn purge(&self, time: Millis) -> Result<Millis> {
        let calendar = self.rules().calendar();
        loop {
            let progress = self.progress().await?;
            let day_start = calendar.day_start(time);
            let Periods { kept_from, hours_from, .. } = self.periods(0..0).await?;
            let is_merged = day_start.max(kept_from) < hours_from;
            let before = if is_merged { day_start } else { calendar.hour(time).0 };
            let horizons = ["hours_from", "kept_from", "weights_from"].map(|name| (name, before));
            if self.advance(&progress, &horizons).await? {
                self.remove_expired().await?;
                return Ok(before);
            }
        }
    }

    async fn advance(&self, progress: &Progress, horizons: &[(&str, Millis)]) -> Result<bool> {
        let keys = [self.keys.state(), self.keys.log("heads"), self.keys.log("seal")];
        let arguments = (progress.head.number, &progress.head.token, horizons);
        self.redis.call(Script::Advance.call(&keys, arguments)).await
    }

    /// Removes, or moves into its day, whatever is past the horizons.
    pub async fn remove_expired(&self) -> Result<()> {
        self.remove_slices().await?;
        let calendar = self.rules().calendar();
        let hours_from = self.periods(0..0).await?.hours_from;
        let old = self.periods(0..hours_from).await?;
        for hour in old.hours {
            let end = calendar.hour_times(hour).end;
            let is_kept = end > old.kept_from;
            let step =
                if is_kept { self.move_hour(hour) } else { self.remove(Period::Hour(hour), end) };
            self.repeat(step).await?;
        }
        for day in old.days {
            let end = calendar.day_times(day).end;
            if end <= old.kept_from {
                self.repeat(self.remove(Period::Day(day), end)).await?;
            }
        }
        let keys = [self.keys.state(), self.keys.decayed()];
        self.repeat(Script::Prune.call(&keys, (self.rules().half_life, self.tuning.chunk))).await
    }

    async fn repeat(&self, step: Cmd) -> Result<()> {
        while self.redis.call(step.clone()).await? {}
        Ok(())
    }

    fn move_hour(&self, hour: Hour) -> Cmd {
        let (hour, day) = (Period::Hour(hour), Period::Day(self.rules().calendar().day(hour.0)));
        let (from, to) = (Listing::of(hour, &self.keys), Listing::of(day, &self.keys));
        let keys = [&self.keys_of(hour)[..], &[to.index, self.keys.ranking(day)]].concat();
        // A move reads, removes and adds, so it takes half as many terms as a write.
        let terms = self.tuning.chunk.div_ceil(2);
        Script::MoveHour.call(&keys, (from.rank, from.name, to.rank, to.name, terms))
    }

    fn remove(&self, period: Period, end: Millis) -> Cmd {
        Script::RemovePeriod.call(&self.keys_of(period), (period.to_string(), end))
    }

    /// The state, the period's index, and the period's own keys.
    fn keys_of(&self, period: Period) -> [String; 5] {
        let [users, terms] = Unique::ALL.map(|unique| self.keys.uniques(unique, period));
        let index = Listing::of(period, &self.keys).index;
        [self.keys.state(), index, self.keys.ranking(period), users, terms]
    }

    async fn remove_slices(&self) -> Result<()> {
        let keys = [self.keys.state(), self.keys.slices(), self.keys.expired_slices()];
        let expired: BTreeMap<String, String> =
            self.redis.call(Script::ExpireSlices.call(&keys, None::<&str>)).await?;
        for (token, entry) in expired {
            let removed =
                entry.rsplit(' ').next().unwrap_or_default().parse().map_err(Error::damaged)?;
            self.remove_slice(&Slice::parse(token, &entry)?, removed).await?;
        }
        Ok(())
    }

    async fn remove_slice(&self, slice: &Slice, removed: u32) -> Result<()> {
        let entry = |removed| format!("{} {removed}", slice.ids);
        for first in (removed..slice.sets()).step_by(self.tuning.chunk) {
            let end = slice.sets().min(first + self.tuning.chunk as u32);
            let mut keys = vec![self.keys.expired_slices(), self.keys.slice_filter(&slice.token)];
            keys.extend((first..end).map(|number| self.keys.slice_set(&slice.token, number)));
            let after = if end < slice.sets() { entry(end) } else { String::new() };
            if !self
                .redis
                .call(Script::RemoveSets.call(&keys, (&slice.token, entry(first), after)))
                .await?
            {
                break;
            }
        }
        Ok(())
    }
}
