//! One file a command. Each gives a [`Report`].

pub mod demo;
pub mod ingest;
pub mod purge;
pub mod rejects;
pub mod run;
mod status;
pub mod top;
pub mod uniques;

use anyhow::Result;
use serde_json::json;

use crate::cli::{Cli, Command};
use crate::output::Report;
use crate::shutdown::until_signal;
use crate::worker::Tally;

pub async fn execute(Cli { command, shared }: Cli) -> Result<()> {
    let report = match command {
        Command::Demo(demo) => until_signal(async |stop| demo.execute(&shared, &stop).await).await,
        Command::Run(run) => until_signal(async |stop| run.execute(&shared, &stop).await).await,
        Command::Ingest(ingest) => {
            until_signal(async |stop| ingest.execute(&shared, &stop).await).await
        }
        Command::Top(top) => top.execute(&shared.open().await?).await,
        Command::Uniques(uniques) => uniques.execute(&shared.open().await?).await,
        Command::Status => status::execute(&shared.open().await?).await,
        Command::Rejects(rejects) => rejects.execute(&shared.open().await?).await,
        Command::Purge(purge) => purge.execute(&shared.open().await?).await,
    };
    report?.print(shared.json)
}

/// What this process has read, and how fast.
fn summary(tally: &Tally) -> Report {
    let seconds = tally.duration().as_secs_f64();
    let mut report = Report::of_counters(tally.counters());
    report.json["seconds"] = json!(seconds);
    report.text += &format!(" in {seconds:.2} s");
    report
}
