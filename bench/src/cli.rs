//! The command line.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};

use crate::suites::{Comparison, Settings, Targets, Variants, queries};

/// Measure hotsieve. Without a command, compare it with its peers on the reference workload
#[derive(Parser)]
#[command(bin_name = "./dev bench", args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    suite: Option<Suite>,
    #[command(flatten)]
    comparison: Comparison,
    /// Where relative paths start, since cargo runs a benchmark in its package's directory
    #[arg(long, global = true, hide = true, default_value = ".")]
    directory: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Subcommand)]
enum Suite {
    /// Measure hotsieve on other inputs and set-ups, against the reference workload
    Variants(Variants),
    /// Hold hotsieve to its targets for memory, freshness and scale
    Targets(Targets),
    /// Time each query on a week of rankings, at the usual size and at ten times that
    Queries,
}

impl Cli {
    /// Runs the chosen suite and prints its table. Files that it needs go under `scratch`.
    pub fn execute(self, scratch: &Path) -> Result<()> {
        ensure!(
            self.suite.is_none() || self.comparison == Comparison::default(),
            "give the command first, then its options"
        );
        env::set_current_dir(&self.directory)?;
        match self.suite {
            None => self.comparison.execute(&self.settings, scratch),
            Some(Suite::Variants(variants)) => variants.execute(&self.settings, scratch),
            Some(Suite::Targets(targets)) => targets.execute(&self.settings, scratch),
            Some(Suite::Queries) => queries::execute(&self.settings),
        }
    }
}
