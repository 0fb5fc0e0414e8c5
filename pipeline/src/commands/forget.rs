//! `hotsieve forget`

use anyhow::Result;
use clap::Args;
use hotsieve_operators::Namespace;
use serde_json::json;

use crate::output::Report;

#[derive(Args)]
pub struct Forget {
    /// The term. A ranking that keeps its field as written loses only this spelling of it
    term: String,
}

impl Forget {
    pub async fn execute(&self, namespace: &Namespace) -> Result<Report> {
        let sets = namespace.forget(&self.term).await?;
        let text = format!("Erased the term from {sets} sets. Its events are skipped from now on");
        Ok(Report::new(json!({"sets": sets}), text))
    }
}
