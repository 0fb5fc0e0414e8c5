//! Which fields a sample has, and what their values are like.

use std::collections::BTreeMap;

use hotsieve_schemas::limits;
use serde_json::Value;

use super::Sample;
use super::distinct::Distinct;

/// Objects whose keys are data would otherwise make a field of each.
const MOST_FIELDS: usize = 500;
const VALUES_KEPT: usize = 1_000;

pub struct Census {
    pub records: usize,
    /// By path.
    pub fields: BTreeMap<String, Tally>,
}

/// What is known of one field.
#[derive(Default)]
pub struct Tally {
    /// The records in which it has a value.
    pub present: usize,
    pub distinct: usize,
    /// Some values from all over the sample, unless they are lists.
    pub values: Vec<String>,
}

impl Census {
    pub fn of(sample: &Sample) -> Self {
        let mut fields = BTreeMap::<String, (Tally, Distinct)>::new();
        let stride = sample.records.len().div_ceil(VALUES_KEPT);
        for (number, record) in sample.records.iter().enumerate() {
            let mut note = |path: &str, value: Option<String>| {
                if fields.len() < MOST_FIELDS || fields.contains_key(path) {
                    let (tally, distinct) = fields.entry(path.into()).or_default();
                    tally.present += 1;
                    distinct.add(&value);
                    tally
                        .values
                        .extend(value.filter(|_| number % stride == 0 || tally.present == 1));
                }
            };
            walk(
                &serde_json::from_slice(&record.json).unwrap_or_default(),
                &mut Vec::new(),
                &mut note,
            );
            for (name, value) in &record.headers {
                note(&format!("kafka:header.{name}"), Some(String::from_utf8_lossy(value).into()));
            }
        }
        let finish = |(path, (tally, distinct)): (_, (Tally, Distinct))| {
            (path, Tally { distinct: distinct.count().min(tally.present), ..tally })
        };
        Self { records: sample.records.len(), fields: fields.into_iter().map(finish).collect() }
    }
}

/// Gives `note` the path of each value that is not empty, and its text unless it is a list.
fn walk<'a>(
    value: &'a Value,
    path: &mut Vec<&'a str>,
    note: &mut impl FnMut(&str, Option<String>),
) {
    match value {
        Value::Object(object) if path.len() < limits::PATH_PARTS => {
            for (key, value) in object {
                path.push(key);
                walk(value, path, note);
                path.pop();
            }
        }
        _ if path.is_empty() || value.is_null() || value == "" => {}
        Value::Object(_) | Value::Array(_) => note(&path.join("."), None),
        Value::String(text) => note(&path.join("."), Some(text.clone())),
        _ => note(&path.join("."), Some(value.to_string())),
    }
}
