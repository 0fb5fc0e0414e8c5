//! Rankings: how events become scores, and how the best terms are found again.

mod sums;
mod top;

pub(crate) use sums::Sums;
pub use top::{Ranked, Top};
