//! The exact best terms of a window, from the heads of its sorted sets.
//!
//! `ZUNIONSTORE` would block Redis for seconds. Instead: read the head of each set, total those
//! terms over all sets, and read deeper only while a term not yet seen could still make the list.
//! Ties are in descending byte order, as `ZREVRANGE` has them.

use std::cmp::Ordering;
use std::collections::HashMap;

use hotsieve_schemas::{Invalid, Millis, Window, limits, time};
use serde::Serialize;

use crate::connection::command;
use crate::{Namespace, Result, Scope};

/// A term and its score.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ranked {
    /// The normalised term.
    pub term: String,
    /// Its count, or its decayed weight.
    pub score: f64,
}

impl Ranked {
    fn order(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then_with(|| self.term.cmp(&other.term))
    }
}

/// The best terms, best first.
#[derive(Clone, Debug, PartialEq)]
pub struct Top {
    /// What the answer covers.
    pub scope: Scope,
    /// The terms.
    pub terms: Vec<Ranked>,
}

impl Namespace {
    /// The `n` terms searched most in `window`.
    pub async fn top(&self, window: Window, n: usize) -> Result<Top> {
        loop {
            let view = self.view(window).await?;
            let sets: Vec<_> = view.periods().map(|period| self.keys.ranking(period)).collect();
            let terms = self.best(&sets, n).await?;
            if self.is_undisturbed(&view).await? {
                return Ok(Top { scope: view.scope, terms });
            }
        }
    }

    /// The `n` terms of greatest decayed weight `at` a time, by default the newest event's.
    pub async fn top_decayed(&self, at: Option<Millis>, n: usize) -> Result<Top> {
        let mut terms = self.best(&[self.keys.decayed()], n).await?;
        let scope = self.scope_of_all().await?;
        let newest = scope.as_of.unwrap_or(0);
        let at = at.unwrap_or(newest);
        if at < newest {
            let newest = time::display(self.rules().timezone, newest);
            return Err(
                Invalid(format!("--at cannot precede the newest event, at {newest}")).into()
            );
        }
        for ranked in &mut terms {
            ranked.score = (ranked.score - self.rules().half_lives(at)).exp2();
        }
        Ok(Top { scope: Scope { times: scope.times.start..at, ..scope }, terms })
    }

    async fn best(&self, sets: &[String], n: usize) -> Result<Vec<Ranked>> {
        if !(1..=limits::TOP_TERMS).contains(&n) {
            return Err(Invalid(format!("-n is from 1 to {}", limits::TOP_TERMS)).into());
        }
        if let [only] = sets {
            return self.head(only, n).await;
        }
        let mut totals = HashMap::new();
        let mut depth = 2 * n;
        loop {
            let heads = self.heads(sets, depth).await?;
            let seen = heads.iter().flatten().map(|ranked| &ranked.term);
            let mut new: Vec<_> = seen.filter(|term| !totals.contains_key(*term)).collect();
            new.sort_unstable();
            new.dedup();
            totals.extend(self.totals(sets, &new).await?);

            let ranked = |(term, &score): (&String, _)| Ranked { term: term.clone(), score };
            let mut best: Vec<_> = totals.iter().map(ranked).collect();
            best.sort_unstable_by(|a, b| b.order(a));
            best.truncate(n);
            let beats =
                |unseen: Ranked| best.get(n - 1).is_some_and(|nth| nth.order(&unseen).is_ge());
            if ceiling(&heads, depth).is_none_or(beats) {
                return Ok(best);
            }
            depth *= 4;
        }
    }

    /// The first `depth` of each set, in as few round trips as keep each one short.
    async fn heads(&self, sets: &[String], depth: usize) -> Result<Vec<Vec<Ranked>>> {
        let mut heads = Vec::new();
        if depth > self.tuning.chunk {
            for set in sets {
                heads.push(self.head(set, depth).await?);
            }
            return Ok(heads);
        }
        for sets in sets.chunks(4 * self.tuning.chunk / depth) {
            let pages: Vec<Page> =
                self.redis.calls(sets.iter().map(|set| page(set, 0, depth))).await?;
            heads.extend(pages.into_iter().map(|page| ranked(page).collect()));
        }
        Ok(heads)
    }

    async fn head(&self, set: &str, depth: usize) -> Result<Vec<Ranked>> {
        let mut head = Vec::new();
        for first in (0..depth).step_by(self.tuning.chunk) {
            if head.len() < first {
                break;
            }
            let length = self.tuning.chunk.min(depth - first);
            head.extend(ranked(self.redis.call(page(set, first, length)).await?));
        }
        // A fold between two pages can push a term from the first onto the second.
        let mut seen = std::collections::HashSet::new();
        if depth > self.tuning.chunk && !head.iter().all(|ranked| seen.insert(&ranked.term)) {
            return Box::pin(self.head(set, depth)).await;
        }
        Ok(head)
    }

    async fn totals(&self, sets: &[String], terms: &[&String]) -> Result<Vec<(String, f64)>> {
        let mut totals: Vec<_> = terms.iter().map(|&term| (term.clone(), 0.0)).collect();
        let chunk = self.tuning.chunk;
        for (terms, totals) in terms.chunks(chunk).zip(totals.chunks_mut(chunk)) {
            for sets in sets.chunks(4 * chunk / terms.len()) {
                let calls = sets.iter().map(|set| command!("ZMSCORE", set, terms));
                for scores in self.redis.calls::<Vec<Vec<Option<f64>>>, _>(calls).await? {
                    for ((_, total), score) in totals.iter_mut().zip(scores) {
                        *total += score.unwrap_or(0.0);
                    }
                }
            }
        }
        Ok(totals)
    }
}

type Page = Vec<(String, f64)>;

fn page(set: &str, first: usize, length: usize) -> redis::Cmd {
    command!("ZREVRANGE", set, first, first + length - 1, "WITHSCORES")
}

fn ranked(page: Page) -> impl Iterator<Item = Ranked> {
    page.into_iter().map(|(term, score)| Ranked { term, score })
}

/// What every term outside `heads` ranks below, if there can be one. To reach the sum of the last
/// scores it would have to tie in every set, and so come after each last term.
fn ceiling(heads: &[Vec<Ranked>], depth: usize) -> Option<Ranked> {
    let lasts = || heads.iter().filter_map(|head| head.get(depth - 1));
    let term = lasts().map(|last| &last.term).min()?.clone();
    Some(Ranked { term, score: lasts().map(|last| last.score).sum() })
}
