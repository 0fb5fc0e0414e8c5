//! Whatever users type is plain text in a spreadsheet and in a terminal.

use serde_json::json;

use super::shop::Shop;
use crate::program::{Finish, terms};

/// Each text, and its cell.
const TEXTS: [(&str, &str); 11] = [
    ("=1+1", "'=1+1"),
    ("+1", "'+1"),
    ("-1", "'-1"),
    ("@sum(a1)", "'@sum(a1)"),
    ("＝1", "'＝1"),
    ("a;=1+1", "a;'=1+1"),
    ("a,\"=1\"", "a,\"=1\""),
    ("<script>", "<script>"),
    ("\u{1b}[2Jred\u{9b}", "\\u{1b}[2Jred\\u{9b}"),
    ("one\r\n=two", "one\\r\\n=two"),
    ("a\u{202e}b\u{2028}c", "a\\u{202e}b\\u{2028}c"),
];

/// A ranking that keeps each text as it was written, as a term and as a segment.
fn shop() -> Shop {
    let events = TEXTS.map(|(text, _)| json!({"term": text}));
    Shop::with("[rankings.raw]\nfield = 'term'\nsegment = 'term'", &events)
}

#[test]
fn csv_has_one_line_a_row_and_no_formula() {
    let shop = shop();
    let mut expected = TEXTS.map(|(_, cell)| cell);
    expected.sort_unstable();
    for command in ["top -n 99", "segments"] {
        let text = shop.run(&format!("{command} --ranking raw --csv")).text();
        let rows = csv::Reader::from_reader(text.as_bytes()).into_records();
        let mut cells: Vec<_> = rows.map(|row| row.unwrap()[0].to_owned()).collect();
        cells.sort_unstable();
        assert_eq!(cells, expected);
    }
}

#[test]
fn a_terminal_gets_one_line_a_row_and_nothing_that_steers_it() {
    let shop = shop();
    let steers = |c: char| c != '\n' && (c.is_control() || "\u{202e}\u{2028}".contains(c));
    for command in ["top -n 99", "top -n 99 --ranking raw", "segments --ranking raw"] {
        let text = shop.run(command).text();
        let (_, table) = text.split_once("\n\n").unwrap();
        assert!(!text.contains(steers) && table.lines().all(|line| line.contains('█')), "{text:?}");
    }
    for (text, _) in TEXTS {
        assert!(!shop.run("history --ranking raw --").arg(text).text().contains(steers));
    }
}

#[test]
fn json_has_each_text_as_it_was() {
    let result = shop().run("top -n 99 --ranking raw").json();
    assert!(TEXTS.iter().all(|&(text, _)| terms(&result).contains(&(text, 1.0))), "{result}");
}

#[test]
fn csv_has_no_heading_so_an_incomplete_answer_is_warned_of() {
    let shop = shop();
    assert_eq!(shop.run("top --csv").fails(0), "");
    shop.run("purge --before 2024-05-01").text();
    assert!(shop.run("top --csv").fails(0).contains("incomplete"));
}

#[test]
fn a_command_without_a_table_refuses_csv_before_it_acts() {
    let shop = shop();
    assert!(shop.run("forget +1 --csv").fails(2).contains("--json"));
    assert!(shop.top("-n 99").contains(" +1=1"));
}
