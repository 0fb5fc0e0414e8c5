//! `hotsieve rejects`

use anyhow::Result;
use clap::Args;
use hotsieve_operators::Namespace;
use indicatif::HumanCount;
use serde_json::json;

use crate::output::{Report, Table, plain};

#[derive(Args)]
pub struct Rejects {
    /// How many to print, newest first
    #[arg(short, default_value_t = 20)]
    n: usize,
}

impl Rejects {
    pub async fn execute(&self, namespace: &Namespace) -> Result<Report> {
        let rejects = namespace.rejects(self.n).await?;
        let rejected = namespace.counters().await?.rejected;
        let mut text = match rejected {
            0 => "No record has been rejected.".into(),
            _ => format!("The newest {} of {} rejects\n", rejects.len(), HumanCount(rejected)),
        };
        for reject in &rejects {
            text.push('\n');
            text += &plain(&format!("{}: {}", reject.position, reject.reason));
        }
        let rows = rejects.iter().map(|reject| json!(reject)).collect();
        let mut report =
            Report::of_table("rejects", Table { columns: vec!["position", "reason"], rows }, text);
        report.json["rejected"] = json!(rejected);
        Ok(report)
    }
}
