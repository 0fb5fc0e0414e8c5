//! The comparison as an SVG bar chart.

use crate::series::Series;
use crate::trial::Contender;

const NAMES_WIDTH: usize = 110;
const PANEL_WIDTH: usize = 300;
/// The rest of a panel is for the figure at the end of the bar.
const LONGEST_BAR: f64 = 215.0;
const ROW_HEIGHT: usize = 28;
const BAR_HEIGHT: usize = 18;
/// From the top of a row to the baseline of its text.
const BASELINE: usize = 14;

// Middle tones, as the page behind the chart may be light or dark.
const TEXT_COLOUR: &str = "#747d88";
const HOTSIEVE_COLOUR: &str = "#e8590c";
const PEER_COLOUR: &str = "#98a1ab";

/// A panel's title, and how to take its figure from a series.
type Panel = (&'static str, fn(&Series) -> f64);

const PANELS: [Panel; 2] =
    [("Events a second", Series::speed), ("Peak memory, MB", Series::peak_megabytes)];

/// A row for each contender, with a bar in each panel.
pub fn chart(results: &[Series]) -> String {
    let (width, height) = (panel_left(PANELS.len()), (results.len() + 1) * ROW_HEIGHT);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14" fill="{TEXT_COLOUR}">"#
        ),
        "<title>The speed and the peak memory of each contender</title>".to_owned(),
    ];
    lines.extend((1..).zip(results).map(|(row, series)| text(0, row, series.name)));
    for (index, figures) in PANELS.into_iter().enumerate() {
        lines.extend(panel(panel_left(index), figures, results));
    }
    lines.join("\n") + "\n</svg>\n"
}

fn panel_left(index: usize) -> usize {
    NAMES_WIDTH + index * PANEL_WIDTH
}

fn panel(left: usize, (title, figure): Panel, results: &[Series]) -> Vec<String> {
    let greatest = results.iter().map(figure).fold(0.0, f64::max);
    let mut lines = vec![format!(r#"<g font-weight="bold">{}</g>"#, text(left, 0, title))];
    for (row, series) in (1..).zip(results) {
        let length = (figure(series) / greatest * LONGEST_BAR).round() as usize;
        let colour = if series.name == Contender::HOTSIEVE { HOTSIEVE_COLOUR } else { PEER_COLOUR };
        lines.push(bar(left, row, length, colour));
        lines.push(text(left + length + 6, row, &in_thousands(figure(series).round() as u64)));
    }
    lines
}

fn bar(x: usize, row: usize, length: usize, colour: &str) -> String {
    let y = row * ROW_HEIGHT;
    format!(r#"<rect x="{x}" y="{y}" width="{length}" height="{BAR_HEIGHT}" fill="{colour}"/>"#)
}

fn text(x: usize, row: usize, words: &str) -> String {
    format!(r#"<text x="{x}" y="{}">{words}</text>"#, row * ROW_HEIGHT + BASELINE)
}

fn in_thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", in_thousands(number / 1000), number % 1000),
    }
}
