//! The top of a window equals a brute-force count, wherever retention has got to.

use std::collections::BTreeMap;
use std::ops::Range;

use hotsieve_harness::Redis;
use hotsieve_operators::{Top, Tuning};
use hotsieve_schemas::time::{DAY, HOUR};
use hotsieve_schemas::{Millis, Retention, Rules, Window};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::namespace::{Filled, START};

type Searches = Vec<(Millis, u8)>;

fn brute_force(searches: &Searches, times: &Range<Millis>, n: usize) -> Vec<(f64, String)> {
    let mut counts = BTreeMap::<_, u32>::new();
    for (_, term) in searches.iter().filter(|(time, _)| times.contains(time)) {
        *counts.entry(term.to_string()).or_default() += 1;
    }
    let mut ranked: Vec<_> = counts.into_iter().map(|(term, count)| (count, term)).collect();
    ranked.sort();
    ranked.into_iter().rev().take(n).map(|(count, term)| (count.into(), term)).collect()
}

fn assert_exact(top: Top, searches: &Searches, n: usize) {
    assert!(top.scope.complete);
    let found: Vec<_> = top.terms.into_iter().map(|ranked| (ranked.score, ranked.term)).collect();
    assert_eq!(found, brute_force(searches, &top.scope.times, n));
}

async fn check(server: &Redis, zone: &str, searches: Searches, n: usize, hours: Millis) {
    let rules = Rules { timezone: zone.parse().unwrap(), ..Rules::default() };
    let calendar = rules.calendar();
    let mut filled = Filled::new(server, rules, Tuning { chunk: 6, ..Tuning::default() }).await;
    filled.add((0..).zip(&searches).map(|(id, (time, term))| (id, *time, term.to_string()))).await;
    let top = async |window| filled.namespace.terms().top(window, n).await.unwrap();
    let (hour, day) =
        (Window::Hour(searches[0].0), Window::Day(calendar.day(START + DAY + 9 * HOUR)));
    for window in [hour, day, Window::Last(hours * HOUR)] {
        assert_exact(top(window).await, &searches, n);
    }

    filled.retain(Retention { hours: HOUR, ..Retention::default() }).await;
    let keep_asking = async {
        loop {
            assert_exact(top(day).await, &searches, n);
        }
    };
    tokio::select! {
        moved = filled.namespace.remove_expired() => moved.unwrap(),
        () = keep_asking => {}
    }
    assert_exact(top(day).await, &searches, n);
    assert!(!top(Window::Hour(START + 9 * HOUR)).await.scope.complete);
}

#[test]
fn every_window_is_exact_also_while_hours_move_into_days() {
    let (server, runtime) = (Redis::start(), tokio::runtime::Runtime::new().unwrap());
    let zone = prop::sample::select(&["UTC", "Europe/Berlin", "Asia/Kolkata"]);
    let term = prop_oneof![0..4_u8, 0..60_u8];
    let searches = prop::collection::vec((START..START + 2 * DAY, term), 200..600);
    let cases = (zone, searches, 1..12_usize, 1..60_i64);
    let outcome = TestRunner::new(crate::seeded(16)).run(&cases, |(zone, searches, n, hours)| {
        runtime.block_on(check(&server, zone, searches, n, hours));
        Ok(())
    });
    outcome.unwrap();
}
