//! The wait from read to visible, worked out from two counts that are sampled during a run.
//!
//! A peer samples its own counts. hotsieve's are sampled from outside, where an event is read once
//! it is appended, and visible once its whole fold is done. That leaves out the time from the fetch
//! to the append: decoding, sieving, and waiting for room in the log.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use hotsieve_harness::Redis;
use redis::{Commands, Connection};
use serde::Deserialize;

use crate::namespace;
use crate::statistics::quantile;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(50);

/// How many evenly spaced points of the input stand for all its events.
const MARKS: u64 = 10_000;

/// How far a contender has got.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Sample {
    seconds: f64,
    read: u64,
    visible: u64,
}

/// The 99th percentile of the wait, if events become visible in the order they were read.
///
/// `samples` must run to the end. Each count is taken as a share of its last value, since a peer's
/// duplicates are read but never visible.
pub fn p99_seconds(samples: &[Sample]) -> Option<f64> {
    let last = samples.last()?;
    let reached = |count: fn(&Sample) -> u64, mark| {
        let index = samples.partition_point(|sample| count(sample) * MARKS < count(last) * mark);
        samples[index].seconds
    };
    let wait = |mark| reached(|sample| sample.visible, mark) - reached(|sample| sample.read, mark);
    Some(quantile((1..=MARKS).map(wait), 0.99))
}

/// Samples hotsieve's progress through a topic for as long as `work` takes.
pub fn watch<T>(redis: &Redis, work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Sample>)> {
    let (working, ended) = mpsc::channel();
    let connection = redis.connection();
    let sampler = thread::spawn(move || sample_until(&ended, connection));
    let outcome = work();
    drop(working);
    let samples = sampler.join().expect("the sampler does not panic");
    Ok((outcome?, samples?))
}

/// How many of a topic's records hotsieve has brought into the rankings, or dropped on the way.
pub fn visible(redis: &mut Connection) -> Result<u64> {
    let partitions: Vec<String> = redis.hvals(namespace::key("partitions:folded"))?;
    let ranges = partitions.iter().flat_map(|ranges| ranges.split_terminator(','));
    ranges.map(|range| length(range).with_context(|| format!("{range:?} is not a range"))).sum()
}

fn length(range: &str) -> Option<u64> {
    let (from, to) = range.split_once('-')?;
    to.parse::<u64>().ok()?.checked_sub(from.parse().ok()?)
}

fn sample_until(ended: &Receiver<()>, mut redis: Connection) -> Result<Vec<Sample>> {
    let (started, mut samples) = (Instant::now(), Vec::new());
    loop {
        let is_last = ended.recv_timeout(SAMPLE_INTERVAL) != Err(RecvTimeoutError::Timeout);
        // In this order, nothing can seem visible before it is read.
        let visible = visible(&mut redis)?;
        let read: Option<u64> = redis.hget(namespace::key("state"), "read")?;
        let seconds = started.elapsed().as_secs_f64();
        samples.push(Sample { seconds, read: read.unwrap_or(0), visible });
        if is_last {
            return Ok(samples);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_that_of_the_events_read_just_after_a_flush() {
        // 100 records a second, of which 95 count, flushed every five seconds.
        let at = |second: u64| Sample {
            seconds: second as f64,
            read: 100 * second,
            visible: 95 * (second - second % 5),
        };
        assert_eq!(p99_seconds(&Vec::from_iter((0..=20).map(at))), Some(4.0));
    }
}
