//! The queries that are timed.
//!
//! **The top of a window has no timing unless it equals the drawn counts.**

use std::ops::Range;

use anyhow::{Result, ensure};
use hotsieve_harness::Redis;
use hotsieve_operators::{Namespace, Step};
use hotsieve_schemas::{BoardName, Keys, Millis, TERMS, Window};

use super::timing::{Baseline, Timing, median_millis};
use super::union;
use super::week::Week;

/// The terms in an answer.
const N: usize = 100;

/// Asks about the week that a namespace holds.
pub struct Examiner<'a> {
    pub week: &'a Week,
    pub redis: &'a Redis,
    pub namespace: Namespace,
    /// How many calls a median is taken over.
    pub calls: u32,
}

impl Examiner<'_> {
    /// The time of each query about the last hour, the last day and the whole week.
    pub async fn ask_all(&self) -> Result<Vec<Timing>> {
        let (board, newest) = (self.namespace.terms(), self.week.newest());
        let sunday = self.week.rules.calendar().day(newest);
        let (hour, day, week) = (Window::Hour(newest), Window::Day(sunday), Window::Week(sunday));
        let history = |window, step| board.history(self.week.most_popular(), window, Some(step));
        let others = [
            self.time("decayed", || board.top_decayed(None, N)).await?,
            self.time("rising in an hour", || board.rising(hour, N)).await?,
            self.time("rising in a day", || board.rising(day, N)).await?,
            self.time("change in a day", || board.top_with_change(day, N)).await?,
            self.time("history of a day, by hour", || history(day, Step::Hour)).await?,
            self.time("history of a week, by day", || history(week, Step::Day)).await?,
            self.time("uniques of a day", || self.namespace.uniques(day)).await?,
            self.time("uniques of a week", || self.namespace.uniques(week)).await?,
        ];
        // These come last, since Redis goes on freeing a union for a while.
        let tops = [
            self.time_top("an hour", hour).await?,
            self.time_top("a day", day).await?,
            self.time_top("a week", week).await?,
        ];
        Ok(tops.into_iter().chain(others).collect())
    }

    async fn time<T, F>(&self, query: &str, ask: impl Fn() -> F) -> Result<Timing>
    where
        F: Future<Output = hotsieve_operators::Result<T>>,
    {
        let (millis, _) = median_millis(self.calls, async || Ok(ask().await?)).await?;
        Ok(Timing { query: query.into(), millis, baseline: None })
    }

    async fn time_top(&self, name: &str, window: Window) -> Result<Timing> {
        let (query, board) = (format!("top {N} of {name}"), self.namespace.terms());
        let ask = async || Ok(board.top(window, N).await?);
        let (millis, top) = median_millis(self.calls, ask).await?;
        let (baseline, plain) = self.time_baseline(&top.scope.times).await?;

        let found: Vec<_> = top.terms.into_iter().map(|best| (best.term, best.score)).collect();
        let drawn = self.week.ranking(&top.scope.times).into_iter().take(N);
        let drawn: Vec<_> = drawn.map(|(term, count)| (term.to_owned(), count)).collect();
        ensure!(top.scope.complete, "the {query} is incomplete");
        ensure!(found == drawn, "the {query} differs from the drawn counts");
        ensure!(plain == drawn, "the {query} by {} differs from them", baseline.commands);
        Ok(Timing { query, millis, baseline: Some(baseline) })
    }

    /// A union takes seconds, so it is timed once.
    async fn time_baseline(&self, times: &Range<Millis>) -> Result<(Baseline, Vec<(String, f64)>)> {
        let (keys, board) = (Keys::new(self.namespace.name()), BoardName::new(TERMS, None));
        let sets = self.week.sets_within(times).map(|set| keys.counts(&board, set.period));
        let (sets, mut redis) = (Vec::from_iter(sets), self.redis.connection());
        let (commands, timed) = match &sets[..] {
            [set] => {
                let read = async || union::head(&mut redis, set, N);
                ("ZREVRANGE", median_millis(self.calls, read).await)
            }
            sets => {
                let add_up = async || union::head_of_sum(&mut redis, sets, N);
                ("ZUNIONSTORE + ZREVRANGE", median_millis(1, add_up).await)
            }
        };
        timed.map(|(millis, best)| (Baseline { commands, millis }, best))
    }
}
