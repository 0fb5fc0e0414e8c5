//! The best terms of some sets, as any client would get them.

use anyhow::Result;
use redis::{Commands, Connection};

use crate::namespace;

/// The `n` best of one set.
pub fn head(redis: &mut Connection, set: &str, n: usize) -> Result<Vec<(String, f64)>> {
    Ok(redis.zrevrange_withscores(set, 0, n as isize - 1)?)
}

/// The `n` best of the sum of `sets`.
pub fn head_of_sum(
    redis: &mut Connection,
    sets: &[String],
    n: usize,
) -> Result<Vec<(String, f64)>> {
    let sum = namespace::key("union");
    redis.zunionstore::<_, _, ()>(&sum, sets)?;
    let best = head(redis, &sum, n)?;
    redis.unlink::<_, ()>(&sum)?;
    Ok(best)
}
