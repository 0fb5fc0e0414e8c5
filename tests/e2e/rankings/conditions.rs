//! `--where` and `--weight`, and the same for one ranking.

use hotsieve_harness::Redis;
use serde_json::json;

use super::shop::Shop;
use crate::files::ingest;
use crate::program::{Finish, counters};

#[test]
fn a_record_is_skipped_unless_every_condition_holds() {
    let shop = Shop(Redis::start());
    let events = [
        json!({"type": "search", "page": 1, "term": "tv"}),
        json!({"type": "search", "page": 2, "term": "tv"}),
        json!({"type": "click", "page": 1}),
    ];
    let result =
        shop.ingest("", &events).args(["--where", "type == search", "--where", "page<2"]).json();
    assert_eq!(counters(&result), [3, 1, 0, 0, 2]);
}

#[test]
fn a_missing_field_is_not_zero_results() {
    let events = [
        json!({"term": "unicorn", "results": 0}),
        json!({"term": "tv", "results": 9}),
        json!({"term": "unknown"}),
    ];
    let shop = Shop::with("[rankings.no_results]\nwhere = ['results == 0']", &events);
    assert_eq!(shop.top("--ranking no_results"), "unicorn=1");
    assert_eq!(shop.top(""), "unknown=1 unicorn=1 tv=1");
}

#[test]
fn a_condition_on_a_column_that_is_not_there_stops_before_any_row_is_skipped() {
    let redis = Redis::start();
    let table = "event_id,timestamp,term,kind\n1,2024-05-01,tv,search\n";
    let message = ingest(&redis, "--where type==search", table).fails(2);
    assert!(message.contains("no column \"type\"") && message.contains("\"kind\""), "{message}");
    assert_eq!(counters(&ingest(&redis, "--where kind==search", table).json())[1], 1);
}

#[test]
fn an_event_counts_as_much_as_its_weight_and_a_bad_weight_is_rejected() {
    let weights =
        [json!(3), json!("1.5"), json!(0), json!(-1), json!("many"), json!(1e13), json!(null)];
    let events = weights.map(|n| json!({"term": "tv", "n": n, "price": 10}));
    let shop = Shop::with("weight = 'n'\n[rankings.sales]\nweight = 'price'", &events);
    assert_eq!(counters(&shop.run("status").json()), [7, 3, 0, 4, 0]);
    assert_eq!([shop.top(""), shop.top("--decayed")], ["tv=4.5"; 2]);
    assert_eq!(shop.run("top").json()["total"], 4.5);
    assert_eq!(shop.top("--ranking sales"), "tv=30");
}
