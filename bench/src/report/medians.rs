//! The table of a suite's runs.

use super::table;
use crate::series::Series;
use crate::trial::Run;
use crate::visibility;

/// A measure of runs, as the table shows it.
pub struct Column {
    /// In two lines.
    heading: [&'static str; 2],
    decimals: usize,
    measure: fn(&Run) -> f64,
}

impl Column {
    pub const READ_TO_VISIBLE: Self = Self::new(["to visible", "p99 s"], 2, |run| {
        visibility::p99_seconds(&run.samples).unwrap_or(f64::NAN)
    });
    pub const WALL: Self = Self::new(["wall", "s"], 2, |run| run.wall_seconds);
    pub const OWN_CPU: Self = Self::new(["own", "CPU s"], 1, |run| run.workers.cpu_seconds);
    pub const OWN_PEAK: Self = Self::new(["own", "peak MB"], 0, |run| run.workers.peak_megabytes());
    pub const REDIS_CPU: Self = Self::new(["Redis", "CPU s"], 1, |run| run.redis.cpu_seconds);
    pub const REDIS_PEAK: Self =
        Self::new(["Redis", "peak MB"], 0, |run| run.redis.peak_megabytes());
    pub const BROKER_CPU: Self = Self::new(["broker", "CPU s"], 1, |run| run.broker_cpu_seconds);

    const fn new(heading: [&'static str; 2], decimals: usize, measure: fn(&Run) -> f64) -> Self {
        Self { heading, decimals, measure }
    }

    fn cell(&self, series: &Series) -> String {
        format!("{:.*}", self.decimals, series.median(self.measure))
    }
}

/// A row for each series: its speed, its `ratio` if it has one, and the `columns`.
pub fn medians(
    results: &[Series],
    ratio_heading: [&str; 2],
    ratio: impl Fn(&Series) -> Option<f64>,
    columns: &[Column],
) -> String {
    let mut headings = vec![["", "median"], ["", "events/s"], ratio_heading];
    headings.extend(columns.iter().map(|column| column.heading));
    let heading_row = |line: usize| headings.iter().map(|lines| lines[line].to_owned()).collect();
    let mut rows = vec![heading_row(0), heading_row(1)];
    for series in results {
        let ratio = ratio(series).map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"));
        let mut row = vec![series.name.to_owned(), format!("{:.0}", series.speed()), ratio];
        row.extend(columns.iter().map(|column| column.cell(series)));
        rows.push(row);
    }
    table(&rows)
}
