//! `hotsieve top`

use anyhow::Result;
use clap::Args;
use hotsieve_operators::{Namespace, Ranked};
use indicatif::HumanCount;
use serde_json::json;

use crate::cli::{WindowFlags, read_time};
use crate::output::Report;

const USUAL_LENGTH: usize = 10;
const BAR_WIDTH: f64 = 20.0;

#[derive(Args, Default)]
pub struct Top {
    /// How many terms [default: 10]
    #[arg(short)]
    n: Option<usize>,
    /// Rank by decayed weight, in which recent searches count for more
    #[arg(long, conflicts_with = "window")]
    decayed: bool,
    /// The time of the decayed weights [default: the newest event's]
    #[arg(long, requires = "decayed", value_name = "TIME")]
    at: Option<String>,
    #[command(flatten)]
    window: WindowFlags,
}

impl Top {
    pub async fn execute(&self, namespace: &Namespace) -> Result<Report> {
        let (rules, n) = (namespace.rules(), self.n.unwrap_or(USUAL_LENGTH));
        let (title, top) = if self.decayed {
            let at = self.at.as_ref().map(|at| read_time("--at", at, rules)).transpose()?;
            ("Top terms by decayed weight", namespace.top_decayed(at, n).await?)
        } else {
            ("Top terms", namespace.top(self.window.window(rules)?, n).await?)
        };
        let row = |Ranked { term, score }: &Ranked| match self.decayed {
            true => (json!({"term": term, "score": score}), format!("{score:.2}")),
            false => (
                json!({"term": term, "score": *score as u64}),
                HumanCount(*score as u64).to_string(),
            ),
        };
        let (terms, scores): (Vec<_>, Vec<_>) = top.terms.iter().map(row).unzip();
        let terms = Report { json: json!({"terms": terms}), text: table(&top.terms, &scores) };
        Ok(Report::of_scope(title, &top.scope, rules).and(terms))
    }
}

/// The term comes last, so that no width of its own can upset the columns.
fn table(terms: &[Ranked], scores: &[String]) -> String {
    let Some(best) = terms.first() else { return "No searches.".into() };
    let (rank_width, score_width) = (terms.len().to_string().len(), scores[0].len());
    let line = |(rank, (Ranked { term, score }, shown)): (usize, (&Ranked, &String))| {
        let bar = "█".repeat((score / best.score * BAR_WIDTH).ceil() as usize);
        format!("{rank:>rank_width$}  {shown:>score_width$}  {bar:<0$}  {term}", BAR_WIDTH as usize)
    };
    (1..).zip(terms.iter().zip(scores)).map(line).collect::<Vec<_>>().join("\n")
}
