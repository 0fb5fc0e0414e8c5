//! The model's answers, by brute force.

use std::collections::{BTreeMap, HashSet};

use hotsieve_operators::{Change, Point, Ranked, Step};
use hotsieve_schemas::{Day, Millis};

use super::{BLOCKED, MIN_USERS, Model, Search, Times};

/// What one board should answer.
pub struct Expected<'a> {
    model: &'a Model,
    fewest_a_day: f64,
    /// The searches that count, and for how much.
    entries: Vec<(&'a Search, f64)>,
}

impl Model {
    pub fn board(&self, ranking: &str, segment: Option<&str>) -> Expected<'_> {
        let mut seen = HashSet::new();
        let mut weight = |search: &Search| match ranking {
            "people" => {
                let once = (search.user?, search.term.clone(), self.clock.date(search.time));
                seen.insert(once).then_some(1.0)
            }
            "sales" => (search.price > 1.0).then_some(search.price),
            _ => Some(1.0),
        };
        let own = self.searches.iter().filter(|s| segment.is_none_or(|value| value == s.country));
        let entries = own.filter_map(|search| Some((search, weight(search)?))).collect();
        let fewest_a_day = if ranking == "people" { MIN_USERS.into() } else { 0.0 };
        Expected { model: self, fewest_a_day, entries }
    }

    /// How many users and terms there are.
    pub fn uniques(&self, times: &Times) -> (u64, u64) {
        let known = || self.searches.iter().filter(|search| self.is_known(search.time, times));
        let users: HashSet<_> = known().filter_map(|search| search.user).collect();
        let terms: HashSet<_> = known().map(|search| &search.term).collect();
        (users.len() as u64, terms.len() as u64)
    }
}

impl Expected<'_> {
    pub fn total(&self, times: &Times) -> f64 {
        self.known(times).map(|(_, weight)| weight).sum()
    }

    pub fn top(&self, times: &Times, before: Option<&Times>, n: usize) -> Vec<Ranked> {
        let ranked = |term: String| {
            let count = self.count(&term, times);
            let change = before.map(|before| Change { count, previous: self.count(&term, before) });
            Ranked { term, score: count, change }
        };
        best(self.shown(times).into_iter().map(ranked), n)
    }

    pub fn rising(&self, times: &Times, before: &Times, n: usize) -> Vec<Ranked> {
        let (total, total_before) = (self.total(times), self.total(before));
        let surprising = |ranked: Ranked| {
            let Change { count, previous } = ranked.change?;
            let growth = (total - count) / (total_before - previous);
            let expected = previous * if growth.is_finite() { growth.max(1.0) } else { 1.0 };
            let score = (count - expected) / (count + expected).sqrt();
            (score >= 2.0).then_some(Ranked { score, ..ranked })
        };
        best(self.top(times, Some(before), usize::MAX).into_iter().filter_map(surprising), n)
    }

    pub fn history(&self, term: &str, times: &Times, step: Step) -> Vec<Point> {
        let (clock, is_shown) = (&self.model.clock, self.shown(times).contains(term));
        let is_edge = |&start: &Millis| {
            step == Step::Hour || start == times.start || start == clock.day(start).start
        };
        let edges: Vec<_> = clock.hours(times).filter(is_edge).chain([times.end]).collect();
        let point = |pair: &[Millis]| {
            let step = pair[0]..pair[1];
            let count = if is_shown { self.count(term, &step) } else { 0.0 };
            Point { time: step.start, score: self.model.is_complete(&step).then_some(count) }
        };
        edges.windows(2).map(point).collect()
    }

    fn known(&self, times: &Times) -> impl Iterator<Item = &(&Search, f64)> {
        self.entries.iter().filter(|(search, _)| self.model.is_known(search.time, times))
    }

    fn count(&self, term: &str, times: &Times) -> f64 {
        let own = self.entries.iter().filter(|(search, _)| search.term == term);
        own.filter(|(search, _)| self.model.is_known(search.time, times)).map(|(_, w)| w).sum()
    }

    fn shown(&self, times: &Times) -> HashSet<String> {
        let mut by_day = BTreeMap::<(&str, Day), f64>::new();
        for (search, weight) in self.known(times) {
            *by_day.entry((&search.term, self.model.clock.date(search.time))).or_default() +=
                weight;
        }
        by_day.retain(|(term, _), sum| *sum >= self.fewest_a_day && !BLOCKED.contains(term));
        by_day.into_keys().map(|(term, _)| term.into()).collect()
    }
}

fn best(terms: impl Iterator<Item = Ranked>, n: usize) -> Vec<Ranked> {
    let mut terms: Vec<_> = terms.collect();
    terms.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.term.cmp(&a.term)));
    terms.truncate(n);
    terms
}
