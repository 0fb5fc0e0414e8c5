//! Rankings: how events become scores.

mod sums;
mod table;

pub(crate) use sums::{Set, Sums};
pub(crate) use table::{Sum, Terms};
