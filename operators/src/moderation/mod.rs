//! Hiding terms from answers, and erasing them.

use std::collections::{BTreeSet, HashSet};

use hotsieve_schemas::{
    Blocked, Blocklist, BoardName, Digest, Forgotten, Invalid, Period, limits, term,
};
use redis::ToRedisArgs;

use crate::connection::{Script, command};
use crate::periods::ALL_TIME;
use crate::token::token;
use crate::{Error, Keeper, Namespace, Result};

/// An erasing call costs Redis about as much as writing this many members.
const MEMBERS_AN_ERASURE: usize = 10;

/// What no answer shows.
#[derive(Clone, Debug)]
pub struct Hidden {
    /// The blocks, in order.
    pub blocked: Vec<Blocked>,
    /// The forgotten terms.
    pub forgotten: Forgotten,
}

impl Namespace {
    /// Hides terms from every answer from now on, and says how many of the blocks are new. The
    /// terms are still counted.
    pub async fn block(&self, blocked: &[Blocked]) -> Result<usize> {
        self.change("SADD", self.keys.blocked(), &blocked.iter().map(stored).collect::<Vec<_>>())
            .await
    }

    /// Lifts blocks, and says how many there were.
    pub async fn unblock(&self, blocked: &[Blocked]) -> Result<usize> {
        self.change("SREM", self.keys.blocked(), &blocked.iter().map(stored).collect::<Vec<_>>())
            .await
    }

    /// Erases the term that `text` counts as from every board, skips its events from now on, and
    /// says how many sets it was in. If this fails half way the term is hidden; call it again.
    pub async fn forget(&self, text: &str) -> Result<usize> {
        let spellings = spellings(text)?;
        self.change("SADD", self.keys.forgotten(), &digests(&spellings)).await?;
        // No new block can hold it now, but the log may.
        Keeper::new(self.clone()).flush().await?;

        let decayed =
            self.boards().await?.into_iter().map(|board| (vec![self.keys.decayed(&board)], board));
        let mut erased = self.erase(decayed.collect(), &spellings).await?;
        for hour in self.periods(ALL_TIME).await?.hours {
            erased += self.erase_from(Period::Hour(hour), &spellings).await?;
        }
        // The days are listed after the hours are done, so no move can take the term past this.
        for day in self.periods(ALL_TIME).await?.days {
            erased += self.erase_from(Period::Day(day), &spellings).await?;
        }
        Ok(erased)
    }

    /// Lets a forgotten term count again from now on, and says whether it was forgotten.
    pub async fn unforget(&self, text: &str) -> Result<bool> {
        Ok(self.change("SREM", self.keys.forgotten(), &digests(&spellings(text)?)).await? > 0)
    }

    /// What no answer shows.
    pub async fn hidden(&self) -> Result<Hidden> {
        let lists =
            [self.keys.blocked(), self.keys.forgotten()].map(|list| command!("SMEMBERS", list));
        let (blocked, forgotten): (Vec<String>, HashSet<Digest>) = self.redis.calls(lists).await?;
        let mut blocked = blocked.iter().map(|member| parse(member)).collect::<Result<Vec<_>>>()?;
        blocked.sort_unstable();
        Ok(Hidden { blocked, forgotten: Forgotten(forgotten) })
    }

    pub(crate) async fn blocklist(&self) -> Result<Blocklist> {
        let Hidden { blocked, forgotten } = self.hidden().await?;
        Ok(Blocklist::new(blocked, forgotten))
    }

    async fn change(
        &self,
        command: &str,
        list: String,
        members: &[impl ToRedisArgs],
    ) -> Result<usize> {
        let keys = [self.keys.state(), list];
        let mut changed = 0;
        for members in members.chunks(self.tuning.chunk) {
            let call = Script::List.call(&keys, (command, limits::BLOCKED, token(), members));
            let too_many = || {
                Invalid(format!(
                    "at most {} terms can be blocked, and as many forgotten",
                    limits::BLOCKED
                ))
            };
            changed += self.redis.call::<Option<usize>>(call).await?.ok_or_else(too_many)?;
        }
        Ok(changed)
    }

    async fn erase_from(&self, period: Period, spellings: &BTreeSet<String>) -> Result<usize> {
        let with_keys =
            |(board, _)| (vec![self.keys.counts(&board, period), self.keys.totals(period)], board);
        self.erase(self.totals(period).await?.into_iter().map(with_keys).collect(), spellings).await
    }

    /// Erases `spellings` under the keys of each board in `places`.
    async fn erase(
        &self,
        places: Vec<(Vec<String>, BoardName)>,
        spellings: &BTreeSet<String>,
    ) -> Result<usize> {
        let mut erased = 0;
        for places in places.chunks(self.tuning.chunk.div_ceil(MEMBERS_AN_ERASURE)) {
            let calls = places
                .iter()
                .map(|(keys, board)| Script::Erase.call(keys, (board.as_str(), spellings)));
            erased += self.redis.calls::<Vec<usize>, _>(calls).await?.iter().sum::<usize>();
        }
        Ok(erased)
    }
}

/// `text` as boards store it, whether or not they normalise.
fn spellings(text: &str) -> Result<BTreeSet<String>, Invalid> {
    Blocked::term(text)?;
    Ok([false, true].map(|is_verbatim| term::spell(text, is_verbatim).into()).into())
}

fn digests(spellings: &BTreeSet<String>) -> Vec<Digest> {
    spellings.iter().map(|term| Forgotten::digest(term)).collect()
}

fn stored(blocked: &Blocked) -> String {
    match blocked {
        Blocked::Term(term) => format!("term:{term}"),
        Blocked::Words(words) => format!("words:{words}"),
    }
}

fn parse(member: &str) -> Result<Blocked> {
    match member.split_once(':') {
        Some(("term", term)) => Ok(Blocked::Term(term.into())),
        Some(("words", words)) => Ok(Blocked::Words(words.into())),
        _ => Err(Error::damaged("a block is of no known kind")),
    }
}
