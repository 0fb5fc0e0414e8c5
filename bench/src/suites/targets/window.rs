//! Catching up on the reference workload when the dedup window already holds many ids.

use anyhow::Result;

use super::Lab;
use super::finding::{Finding, Target};
use super::preload::preload;
use crate::series::take_turns;
use crate::trial::{Run, Trial};

/// The speed with a full window against that with a tenth of it, and the costs of the full one.
pub fn measure(lab: &mut Lab) -> Result<Vec<Finding>> {
    let input = lab.reference_input()?;
    let trial = Trial::new(&lab.hotsieve, &input);
    let (few, many) = (lab.full_window_ids / 10, lab.full_window_ids);
    let trials = [
        ("a tenth of the window", preloaded(lab, few, trial)?),
        ("the full window", preloaded(lab, many, trial)?),
    ];
    let results = take_turns(lab.runs, trials)?;
    let (tenth, full) = (&results[0], &results[1]);
    let percent = 100.0 * full.speed() / tenth.speed();
    let call_ms = full.median(|run| run.redis_call_ms);
    Ok(vec![
        Target::FULL_WINDOW_SPEED
            .judge(format!("Throughput at {many} ids, against {few}"), percent),
        Target::worker_memory(many)
            .judge(format!("Worker peak memory at {many} ids"), full.peak_megabytes()),
        Target::REDIS_CALL.judge(format!("Redis call time at {many} ids"), call_ms),
    ])
}

/// Preloading is slow, so it is done once, and each run starts from a snapshot of it.
fn preloaded(lab: &Lab, ids: u64, trial: Trial) -> Result<impl FnMut() -> Result<Run>> {
    let mut redis = preload(lab, ids)?;
    redis.save();
    Ok(move || {
        redis.restart();
        trial.run(&redis)
    })
}
