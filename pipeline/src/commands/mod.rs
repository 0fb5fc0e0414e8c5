//! One file a command. Each gives a [`Report`].

pub mod block;
pub mod demo;
pub mod forget;
pub mod history;
pub mod ingest;
pub mod inspect;
pub mod purge;
pub mod rejects;
pub mod run;
pub mod segments;
mod status;
pub mod top;
pub mod uniques;

use anyhow::{Result, ensure};
use hotsieve_operators::Namespace;
use hotsieve_schemas::{Invalid, Window};
use serde_json::json;

use self::block::Block;
use crate::cli::{Cli, Command};
use crate::output::{Format, Report};
use crate::shutdown::until_signal;
use crate::source::Intake;

pub async fn execute(Cli { command, shared }: Cli) -> Result<()> {
    let has_table = !matches!(
        command,
        Command::Run(_)
            | Command::Status
            | Command::Purge(_)
            | Command::Forget(_)
            | Command::Block(Block::Add(_) | Block::Remove(_))
    );
    ensure!(
        has_table || shared.format() != Format::Csv,
        Invalid("this command prints no table. Use --json in place of --csv".into())
    );
    let report = match command {
        Command::Demo(demo) => until_signal(async |stop| demo.execute(&shared, &stop).await).await,
        Command::Run(run) => until_signal(async |stop| run.execute(&shared, &stop).await).await,
        Command::Ingest(ingest) => {
            until_signal(async |stop| ingest.execute(&shared, &stop).await).await
        }
        Command::Inspect(inspect) => inspect.execute().await,
        Command::Top(top) => top.execute(&shared.open().await?).await,
        Command::History(history) => history.execute(&shared.open().await?).await,
        Command::Segments(segments) => segments.execute(&shared.open().await?).await,
        Command::Block(block) => block.execute(&shared.open().await?).await,
        Command::Forget(forget) => forget.execute(&shared.open().await?).await,
        Command::Uniques(uniques) => uniques.execute(&shared.open().await?).await,
        Command::Status => status::execute(&shared.open().await?).await,
        Command::Rejects(rejects) => rejects.execute(&shared.open().await?).await,
        Command::Purge(purge) => purge.execute(&shared.open().await?).await,
    };
    report?.print(shared.format())
}

/// What this process has read, and how fast.
async fn summary(Intake { tally, namespace, .. }: &Intake) -> Result<Report> {
    if tally.counters().counted > 0 {
        warn_of_empty_rankings(namespace).await?;
    }
    let seconds = tally.duration().as_secs_f64();
    let mut report = Report::of_counters(tally.counters());
    report.json["seconds"] = json!(seconds);
    report.text += &format!(" in {seconds:.2} s");
    Ok(report)
}

/// Nothing else would show that a ranking's field is misspelt.
async fn warn_of_empty_rankings(namespace: &Namespace) -> Result<()> {
    for (name, _) in namespace.rules().rankings.iter() {
        if namespace.board(name, None).await?.total(Window::ALL).await? == 0.0 {
            tracing::warn!(
                "ranking {name:?} has counted nothing. Check its fields and conditions, and --user if it counts users"
            );
        }
    }
    Ok(())
}
