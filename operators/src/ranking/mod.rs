//! Rankings: how events become scores, and how the best terms are found again.

mod sums;
mod table;
mod top;

pub(crate) use sums::{Set, Sums};
pub(crate) use table::{Sum, Terms};
pub use top::{Ranked, Top};
