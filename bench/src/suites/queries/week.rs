//! A week of counts, drawn phrase by phrase and not event by event.

use std::ops::Range;

use anyhow::Result;
use chrono::Weekday;
use hotsieve_schemas::time::HOUR;
use hotsieve_schemas::{Hour, Millis, Period, Retention, Rules};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand_distr::{Distribution, Poisson};

use crate::workload::Workload;

/// A term and its score.
pub type Scored<'a> = (&'a str, f64);

/// What the default retention leaves at the end of a week, from Monday to Sunday.
pub struct Week {
    pub rules: Rules,
    pub times: Range<Millis>,
    /// Earlier hours have moved into their days.
    pub hours_from: Millis,
    /// The days, then the hours, in order of time.
    pub sets: Vec<Set>,
    /// How many users search.
    pub users: u32,
    /// The most popular first.
    phrases: Vec<String>,
}

/// The ranking of one hour or day.
pub struct Set {
    pub period: Period,
    pub times: Range<Millis>,
    /// By phrase.
    counts: Vec<u32>,
}

impl Set {
    /// The sum of its counts.
    pub fn total(&self) -> u64 {
        self.counts.iter().copied().map(u64::from).sum()
    }
}

impl Week {
    /// The week in which `workload` starts, if it went on at the same rate throughout.
    pub fn draw(workload: &Workload) -> Result<Self> {
        let rules = Rules::default();
        let calendar = rules.calendar();
        let days = workload.start.date_naive().week(Weekday::Mon);
        let times =
            calendar.day_times(days.first_day()).start..calendar.day_times(days.last_day()).end;
        let hours_from = times.end - Retention::default().hours;
        let days = days.first_day().iter_days().take_while(|&day| day < calendar.day(hours_from));
        let hours = (hours_from..times.end).step_by(HOUR as usize).map(Hour);

        let (phrases, hourly): (_, Vec<_>) = workload.hourly_searches().into_iter().unzip();
        let mut rng = SmallRng::seed_from_u64(workload.seed);
        let draw_set = |period: Period| {
            let times = period.times(calendar);
            let counts = draw_counts(&hourly, (times.end - times.start) / HOUR, &mut rng)?;
            Ok(Set { period, times, counts })
        };
        let periods = days.map(Period::Day).chain(hours.map(Period::Hour));
        let sets = periods.map(draw_set).collect::<Result<_>>()?;
        Ok(Self { rules, times, hours_from, sets, users: workload.users, phrases })
    }

    /// The time of the newest event.
    pub fn newest(&self) -> Millis {
        self.times.end - 1
    }

    pub fn last_hour(&self) -> &Set {
        self.sets.last().expect("a week has hours")
    }

    pub fn most_popular(&self) -> &str {
        &self.phrases[0]
    }

    /// The sets that make up `times`.
    pub fn sets_within(&self, times: &Range<Millis>) -> impl Iterator<Item = &Set> {
        self.sets.iter().filter(|set| times.contains(&set.times.start))
    }

    /// The terms that `set` has, the most popular first.
    pub fn terms(&self, set: &Set) -> impl Iterator<Item = &str> {
        let counted = self.phrases.iter().zip(&set.counts).filter(|&(_, &count)| count > 0);
        counted.map(|(phrase, _)| phrase.as_str())
    }

    /// The terms of `times` by count, best first.
    pub fn ranking(&self, times: &Range<Millis>) -> Vec<Scored<'_>> {
        self.rank(self.sets_within(times).map(|set| (set, 1.0)))
    }

    /// The terms by decayed score, best first, as if each set's events fell in its middle.
    pub fn decayed(&self) -> Vec<Scored<'_>> {
        let age = |set: &Set| self.times.end - set.times.start.midpoint(set.times.end);
        let weight = |set| (-self.rules.half_lives(age(set))).exp2();
        let weights = self.rank(self.sets.iter().map(|set| (set, weight(set))));
        let now = self.rules.half_lives(self.times.end);
        weights.into_iter().map(|(term, weight)| (term, now + weight.log2())).collect()
    }

    /// The weighted sum of `sets`, in the order of `ZREVRANGE`.
    fn rank<'a>(&self, sets: impl Iterator<Item = (&'a Set, f64)>) -> Vec<Scored<'_>> {
        let mut scored: Vec<Scored> = self.phrases.iter().map(|term| (&**term, 0.0)).collect();
        for (set, weight) in sets {
            for ((_, score), &count) in scored.iter_mut().zip(&set.counts) {
                *score += weight * f64::from(count);
            }
        }
        scored.retain(|&(_, score)| score > 0.0);
        scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then_with(|| b.0.cmp(a.0)));
        scored
    }
}

/// Searches come at random, so each phrase's count follows a Poisson distribution.
fn draw_counts(hourly: &[f64], hours: i64, rng: &mut SmallRng) -> Result<Vec<u32>> {
    hourly.iter().map(|mean| Ok(Poisson::new(mean * hours as f64)?.sample(rng) as u32)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_is_five_days_and_48_hours_at_the_rate_of_the_workload() {
        let workload = Workload { events: 300_000, phrases: 100, ..Workload::reference() };
        let week = Week::draw(&workload).unwrap();
        let total: u64 = week.sets.iter().map(Set::total).sum();
        assert_eq!(week.sets.len(), 5 + 48);
        assert!((94_000..96_000).contains(&(total / (7 * 24))), "{total} events");
    }
}
