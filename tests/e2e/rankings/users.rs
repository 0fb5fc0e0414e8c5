//! Rankings that count users.

use serde_json::{Value, json};

use super::shop::Shop;
use crate::program::{Finish, counters};

const RANKINGS: &str = "
    [rankings.people]
    count = 'users'
    [rankings.public]
    count = 'users'
    min_users = 2
    segment = 'country'";

fn search(user: &str, term: &str, day: u32, country: &str) -> Value {
    json!({"user_id": user, "term": term, "timestamp": format!("2024-05-0{day}"), "country": country})
}

#[test]
fn one_user_searching_10000_times_scores_one_and_is_never_shown_publicly() {
    let mut events = vec![search("bot", "spam", 1, "DE"); 10_000];
    events.extend([
        search("ann", "tv", 1, "DE"),
        search("bob", "tv", 1, "DE"),
        search("", "tv", 1, "DE"),
    ]);
    let shop = Shop::with(RANKINGS, &events);
    assert_eq!(counters(&shop.run("status").json()), [10_003, 10_003, 0, 0, 0]);
    assert_eq!(shop.top(""), "spam=10000 tv=3");
    assert_eq!(shop.top("--ranking people"), "tv=2 spam=1");
    for flags in ["", "--all", "--decayed", "--change", "--segment DE"] {
        assert_eq!(shop.top(&format!("--ranking public {flags}")), "tv=2", "{flags}");
    }
    assert_eq!(shop.rows("history spam --ranking public --last 1h"), "2024-05-01T00:00:00Z,0");
}

#[test]
fn one_user_does_not_become_two_on_two_days_or_in_two_segments() {
    let events =
        [(1, "DE"), (1, "FR"), (2, "DE")].map(|(day, country)| search("ann", "tv", day, country));
    let shop = Shop::with(RANKINGS, &events);
    assert_eq!(shop.top("--all --ranking people"), "tv=2");
    assert_eq!(shop.top("--all --ranking public"), "");
    assert_eq!(shop.rows("segments --all --ranking public"), "DE,2 FR,1");
}
