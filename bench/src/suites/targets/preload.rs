//! Filling the dedup window quickly, with events that are little more than ids.

use std::io::{self, BufWriter, Write};

use anyhow::{Result, ensure};
use chrono::TimeDelta;
use hotsieve_harness::Redis;

use super::Lab;
use crate::namespace;
use crate::trial::{Process, Summary};

const TERM: &str = "preloaded";

/// A Redis with `ids` ids from the hour before the workload, and with no rankings.
pub fn preload(lab: &Lab, ids: u64) -> Result<Redis> {
    eprintln!("Preloading {ids} ids");
    let time = lab.workload.start - TimeDelta::hours(1);
    // Ids are random bytes, so compressing a snapshot of them would only take time.
    let redis = Redis::start_with(&["--rdbcompression", "no"]);
    let mut ingest = Process::start(lab.hotsieve.command("ingest", &redis.url()).arg("-"))?;
    let written = write_events(ingest.take_input(), ids, time.timestamp_millis());
    // Its own failure says more than the broken pipe that follows from it.
    let counted = ingest.finish::<Summary>()?.output.counters.counted;
    written?;
    ensure!(counted == ids, "{counted} of {ids} preloaded events counted");
    // A later run's rankings must equal the recount of that run alone.
    for ranking in namespace::rankings(time) {
        redis.query::<()>(&["ZREM", &ranking, TERM]);
    }
    Ok(redis)
}

fn write_events(pipe: impl Write, ids: u64, time_ms: i64) -> io::Result<()> {
    let mut pipe = BufWriter::with_capacity(64 << 10, pipe);
    let rest = format!(r#""timestamp":{time_ms},"term":"{TERM}""#);
    for id in 0..ids {
        writeln!(pipe, r#"{{"event_id":{id},{rest}}}"#)?;
    }
    pipe.flush()
}
