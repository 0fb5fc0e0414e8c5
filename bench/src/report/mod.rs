//! Laying out results.

mod chart;
mod medians;
mod table;

pub use chart::chart;
pub use medians::{Column, medians};
pub use table::table;
