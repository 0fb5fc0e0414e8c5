//! Repeating trials, so that no figure rests on one run.

use anyhow::{Context, Result};

use crate::statistics::quantile;
use crate::trial::Run;

/// The runs of one trial.
pub struct Series {
    /// Its name in the report.
    pub name: &'static str,
    runs: Vec<Run>,
}

impl Series {
    /// The median of a measure.
    pub fn median(&self, measure: impl Fn(&Run) -> f64) -> f64 {
        quantile(self.runs.iter().map(measure), 0.5)
    }

    /// The median of events a second.
    pub fn speed(&self) -> f64 {
        self.median(|run| run.events_per_second)
    }

    /// The median of the workers' peak memory.
    pub fn peak_megabytes(&self) -> f64 {
        self.median(|run| run.workers.peak_megabytes())
    }
}

/// Gives a series for each named trial. They take turns, so that a slow spell of the machine does
/// not fall on one alone.
pub fn take_turns(
    rounds: u32,
    trials: impl IntoIterator<Item = (&'static str, impl FnMut() -> Result<Run>)>,
) -> Result<Vec<Series>> {
    let (mut results, mut trials): (Vec<_>, Vec<_>) =
        trials.into_iter().map(|(name, trial)| (Series { name, runs: Vec::new() }, trial)).unzip();
    for round in 1..=rounds {
        for (series, trial) in results.iter_mut().zip(&mut trials) {
            let label = format!("{}, run {round} of {rounds}", series.name);
            let run = trial().with_context(|| label.clone())?;
            eprintln!("{label}: {:.0} events/s, exact", run.events_per_second);
            series.runs.push(run);
        }
    }
    Ok(results)
}
