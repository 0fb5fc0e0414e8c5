//! How long calls keep Redis busy, by its own account.

use anyhow::{Context, Result};
use hotsieve_harness::Redis;

/// The 99.9th percentile of the command for which that is highest, in milliseconds.
///
/// A script or a transaction counts whole, as `EVALSHA` or `EXEC`.
pub fn worst_p999_ms(redis: &Redis) -> Result<f64> {
    let info: String = redis.query(&["INFO", "latencystats"]);
    worst_of(&info).context("Redis has no p99.9 in INFO latencystats")
}

fn worst_of(info: &str) -> Option<f64> {
    let micros = info.lines().filter_map(|line| line.split_once("p99.9=")?.1.parse().ok());
    micros.reduce(f64::max).map(|micros| micros / 1e3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slowest_command_gives_the_figure() {
        let info = "# Latencystats\r\n\
            latency_percentiles_usec_evalsha:p50=10.0,p99=900.0,p99.9=7500.0\r\n\
            latency_percentiles_usec_hget:p50=1.0,p99=2.0,p99.9=3.0\r\n";
        assert_eq!(worst_of(info), Some(7.5));
    }
}
