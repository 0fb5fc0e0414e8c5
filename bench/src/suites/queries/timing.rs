//! Timing calls, and the table of their times.

use std::time::Instant;

use anyhow::Result;

use crate::report;
use crate::statistics::quantile;

/// How long a query takes.
pub struct Timing {
    pub query: String,
    pub millis: f64,
    pub baseline: Option<Baseline>,
}

/// How long plain commands take to give the same answer.
pub struct Baseline {
    pub commands: &'static str,
    pub millis: f64,
}

/// The median time of so many `calls`, at least one, and the last answer.
pub async fn median_millis<T>(
    calls: u32,
    mut call: impl AsyncFnMut() -> Result<T>,
) -> Result<(f64, T)> {
    let mut times = Vec::new();
    loop {
        let started = Instant::now();
        let answer = call().await?;
        times.push(started.elapsed().as_secs_f64() * 1e3);
        if times.len() >= calls as usize {
            return Ok((quantile(times, 0.5), answer));
        }
    }
}

impl Timing {
    fn row(&self) -> Vec<String> {
        let beside = match self.baseline {
            Some(Baseline { commands, millis }) => {
                [commands.into(), format!("{millis:.2}"), format!("{:.2}x", millis / self.millis)]
            }
            None => ["-"; 3].map(str::to_owned),
        };
        [self.query.clone(), format!("{:.2}", self.millis)].into_iter().chain(beside).collect()
    }
}

/// A row for each timing.
pub fn table(timings: &[Timing]) -> String {
    let heading = ["query", "median ms", "beside", "ms", "times as fast"];
    let mut rows = vec![heading.map(str::to_owned).into()];
    rows.extend(timings.iter().map(Timing::row));
    report::table(&rows)
}
