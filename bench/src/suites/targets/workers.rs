//! Catching up on the reference workload, alone and in a group.

use anyhow::Result;
use hotsieve_harness::Redis;

use super::Lab;
use super::finding::{Finding, Target};
use crate::series::{Series, take_turns};
use crate::trial::Trial;

const ONE: (&str, usize) = ("one worker", 1);
const FOUR: (&str, usize) = ("four workers", 4);

/// What one worker costs.
pub fn one(lab: &mut Lab) -> Result<Vec<Finding>> {
    let alone = &catch_up(lab, &[ONE])?[0];
    let call_ms = alone.median(|run| run.redis_call_ms);
    Ok(vec![
        // Without the allowance for ids, which is for windows beyond this workload's.
        Target::worker_memory(0).judge("Worker peak memory", alone.peak_megabytes()),
        Target::REDIS_CALL.judge("Redis call time, p99.9 of the slowest command", call_ms),
    ])
}

/// What four workers lose by sharing a namespace.
pub fn four(lab: &mut Lab) -> Result<Vec<Finding>> {
    let results = catch_up(lab, &[ONE, FOUR])?;
    let percent = 100.0 * results[1].speed() / results[0].speed();
    Ok(vec![Target::FOUR_WORKERS_SPEED.judge("Throughput of four workers, against one", percent)])
}

fn catch_up(lab: &mut Lab, groups: &[(&'static str, usize)]) -> Result<Vec<Series>> {
    let input = lab.reference_input()?;
    let trial = Trial::new(&lab.hotsieve, &input);
    let trials = groups
        .iter()
        .map(|&(name, workers)| (name, move || Trial { workers, ..trial }.run(&Redis::start())));
    take_turns(lab.runs, trials)
}
