//! `hotsieve uniques`

use anyhow::Result;
use clap::Args;
use hotsieve_operators::Namespace;
use indicatif::HumanCount;
use serde_json::json;

use crate::cli::WindowFlags;
use crate::output::Report;

#[derive(Args)]
pub struct Uniques {
    #[command(flatten)]
    window: WindowFlags,
}

impl Uniques {
    pub async fn execute(&self, namespace: &Namespace) -> Result<Report> {
        let uniques = namespace.uniques(self.window.window(namespace.rules())?).await?;
        let counts = Report {
            json: json!({"users": uniques.users, "terms": uniques.terms}),
            text: format!(
                "About {} users and {} terms",
                HumanCount(uniques.users),
                HumanCount(uniques.terms)
            ),
        };
        Ok(Report::of_scope("Unique users and terms", &uniques.scope, namespace.rules())
            .and(counts))
    }
}
