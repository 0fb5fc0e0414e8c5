//! What it costs Redis to remember an id, at rest.

use anyhow::{Context, Result};
use hotsieve_harness::Redis;
use serde::Deserialize;

use super::Lab;
use super::finding::{Finding, Target};
use super::preload::preload;
use crate::trial::Process;

#[derive(Deserialize)]
struct Status {
    memory: MemoryByPart,
}

#[derive(Deserialize)]
struct MemoryByPart {
    dedup: u64,
    /// At rest, it holds only the ids that are not yet sealed.
    log: u64,
}

/// Bytes an id in a small and a full window, by hotsieve's account and by Redis's.
pub fn measure(lab: &mut Lab) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for ids in [lab.full_window_ids / 100, lab.full_window_ids] {
        let redis = preload(lab, ids)?;
        let accounts =
            [("status", reported_bytes(lab, &redis)?), ("used_memory", freed_bytes(&redis)?)];
        findings.extend(accounts.map(|(account, bytes)| {
            let measure = format!("Redis memory an id at {ids} ids, by {account}");
            Target::BYTES_AN_ID.judge(measure, bytes as f64 / ids as f64)
        }));
    }
    Ok(findings)
}

fn reported_bytes(lab: &Lab, redis: &Redis) -> Result<u64> {
    let status = Process::start(&mut lab.hotsieve.command("status", &redis.url()))?;
    let MemoryByPart { dedup, log } = status.finish::<Status>()?.output.memory;
    Ok(dedup + log)
}

/// What deleting every key gives back. Unlike the growth since the start, that leaves out the
/// scripts and the statistics that Redis has gathered.
fn freed_bytes(redis: &Redis) -> Result<u64> {
    let used = || redis.info::<u64>("used_memory").context("Redis gave no used_memory");
    let before = used()?;
    redis.query::<()>(&["FLUSHDB", "SYNC"]);
    Ok(before.saturating_sub(used()?))
}
