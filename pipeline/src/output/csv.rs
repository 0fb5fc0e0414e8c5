//! Tables as CSV that is safe to open in a spreadsheet.

use anyhow::Result;
use serde_json::Value;

use super::plain;

/// What makes a spreadsheet take a cell for a formula, in East Asian locales too.
const FORMULA_STARTS: &str = "=+-@＝＋－＠";

/// Rows, each a JSON object that has these columns.
pub struct Table {
    pub columns: Vec<&'static str>,
    pub rows: Vec<Value>,
}

impl Table {
    pub fn to_csv(&self) -> Result<String> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(&self.columns)?;
        for row in &self.rows {
            csv.write_record(self.columns.iter().map(|&column| cell(&row[column])))?;
        }
        Ok(String::from_utf8(csv.into_inner()?)?)
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => defuse(&plain(text)),
        other => other.to_string(),
    }
}

/// Puts an apostrophe before a formula, also after a semicolon, where many locales start a new cell.
fn defuse(text: &str) -> String {
    let defuse_part = |part: &str| {
        let is_formula =
            part.trim_start_matches([' ', '"']).starts_with(|c| FORMULA_STARTS.contains(c));
        if is_formula { format!("'{part}") } else { part.into() }
    };
    text.split(';').map(defuse_part).collect::<Vec<_>>().join(";")
}
