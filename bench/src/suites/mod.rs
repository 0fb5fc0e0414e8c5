//! One module a suite, and the settings that they share.

mod comparison;
pub mod queries;
mod targets;
mod variants;

use std::path::PathBuf;

use clap::{Args, value_parser};

pub use self::comparison::Comparison;
pub use self::targets::Targets;
pub use self::variants::Variants;
use crate::trial::Contender;
use crate::workload::Workload;

/// What every suite can be told.
#[derive(Args)]
#[command(next_help_heading = "Every suite")]
pub struct Settings {
    /// How many events a workload has [default: the reference's, or a tenth of it for variants]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    events: Option<u64>,
    /// How many runs the medians are taken over
    #[arg(long, global = true, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// The binary to measure, in place of this checkout's release build
    #[arg(long, global = true, value_name = "FILE", default_value = "../target/release/hotsieve")]
    #[arg(hide_default_value = true)]
    hotsieve: PathBuf,
}

impl Settings {
    fn hotsieve(&self) -> Contender {
        Contender::Hotsieve(self.hotsieve.clone())
    }

    /// A suite's usual workload, at the size that was asked for.
    fn sized(&self, usual: Workload) -> Workload {
        Workload { events: self.events.unwrap_or(usual.events), ..usual }
    }
}

/// Whether `--only` leaves `name` in.
fn is_chosen(only: &[String], name: &str) -> bool {
    only.is_empty() || only.iter().any(|chosen| chosen == name)
}
