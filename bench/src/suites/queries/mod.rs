//! `./dev bench queries`: how long answers take from a week of rankings.

mod questions;
mod store;
mod timing;
mod union;
mod week;

use anyhow::Result;
use hotsieve_harness::Redis;

use self::questions::Examiner;
use self::week::Week;
use super::Settings;
use crate::workload::Workload;

/// The sizes, as multiples of the workload's events. The phrases stay the same.
const SIZES: [u64; 2] = [1, 10];

/// A query takes so little time that each of `--runs` repeats it this often.
const CALLS_A_RUN: u32 = 7;

/// Prints a table for each size.
pub fn execute(settings: &Settings) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let usual = with_phrases_to_scale(settings.sized(Workload::reference()));
    for size in SIZES {
        let week = Week::draw(&Workload { events: size * usual.events, ..usual })?;
        runtime.block_on(measure(&week, settings.runs * CALLS_A_RUN))?;
    }
    Ok(())
}

/// A smaller workload gets fewer phrases too, since drawing takes time for each.
fn with_phrases_to_scale(workload: Workload) -> Workload {
    let share = (workload.events as f64 / Workload::reference().events as f64).min(1.0);
    Workload { phrases: (workload.phrases as f64 * share).ceil() as usize, ..workload }
}

async fn measure(week: &Week, calls: u32) -> Result<()> {
    let size = size_in_words(week);
    eprintln!("storing a week of {size}");
    let redis = Redis::start();
    let namespace = store::store(week, &redis).await?;
    let timings = Examiner { week, redis: &redis, namespace, calls }.ask_all().await?;
    print!("\n{size}\n\n{}", timing::table(&timings));
    Ok(())
}

fn size_in_words(week: &Week) -> String {
    let hour = week.last_hour();
    format!("{} events and {} terms an hour", hour.total(), week.terms(hour).count())
}
