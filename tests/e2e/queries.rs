//! `hotsieve top`, `uniques`, `status` and `purge`.

use hotsieve_harness::Redis;
use hotsieve_schemas::DigestKey;
use serde_json::json;

use crate::files::{ingest, one_search, searches};
use crate::program::{Finish, counters, hotsieve, terms};

fn redis_with(flags: &str, events: &[(&str, &str)]) -> Redis {
    let redis = Redis::start();
    ingest(&redis, flags, searches(events)).text();
    redis
}

/// The ranking as `term=score …`.
fn top(redis: &Redis, flags: &str) -> String {
    let result = hotsieve(redis, &format!("top {flags}")).json();
    let scores =
        terms(&result).into_iter().map(|(term, score)| (term, (score * 1e4).round() / 1e4));
    scores.map(|(term, score)| format!("{term}={score}")).collect::<Vec<_>>().join(" ")
}

fn two_days() -> Redis {
    redis_with(
        "",
        &[
            ("2024-05-01T00:59:59.999Z", "old"),
            ("2024-05-01T01:00:00Z", "tv"),
            ("2024-05-01T23:00:00Z", "tv"),
            ("2024-05-01T23:59:59.999Z", "TV"),
            ("2024-05-01T23:30:00Z", "boots"),
            ("2024-05-02T00:00:00Z", "boots"),
        ],
    )
}

#[test]
fn a_window_holds_its_start_and_not_its_end() {
    let redis = two_days();
    for (flags, ranking) in [
        ("", "tv=3 boots=2"),
        ("-n 1", "tv=3"),
        ("--last 1h", "boots=1"),
        ("--last 25h", "tv=3 boots=2 old=1"),
        ("--last 100years", "tv=3 boots=2 old=1"),
        ("--hour 2024-05-01T23", "tv=2 boots=1"),
        ("--hour 2024-05-01T12", ""),
        ("--day 2024-05-01 -n 1", "tv=3"),
        ("--day 2024-05-02", "boots=1"),
    ] {
        assert_eq!(top(&redis, flags), ranking, "{flags}");
    }
}

#[test]
fn an_answer_names_its_window_its_time_and_whether_it_is_complete() {
    let redis = two_days();
    for command in ["top", "uniques"] {
        let result = hotsieve(&redis, command).json();
        let window = json!({"from": "2024-05-01T01:00:00Z", "to": "2024-05-02T01:00:00Z"});
        assert_eq!(result["window"], window);
        assert_eq!(result["as_of"], "2024-05-02T00:00:00Z");
        assert_eq!(result["complete"], true);
        assert!(hotsieve(&redis, command).text().contains("As of 2024-05-02T00:00:00Z; complete"));
    }
}

#[test]
fn a_query_that_makes_no_sense_is_wrong_usage() {
    let redis = two_days();
    for (flags, named) in [
        ("--hour noon", "--hour"),
        ("--day 2024-02-30", "--day"),
        ("--day +262142-12-31", "--day"),
        ("--last 90m", "--last"),
        ("--last 1h --day 2024-05-01", "--day"),
        ("--decayed --last 1h", "--decayed"),
        ("--at 2024-05-03", "--decayed"),
        ("--decayed --at 2024-05-01", "--at"),
    ] {
        let message = hotsieve(&redis, &format!("top {flags}")).fails(2);
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn ties_keep_one_order_whatever_the_length_or_the_order_read() {
    let mut events = ["c", "a", "d", "b"].map(|term| ("2024-05-01T09:00:00Z", term));
    let one = redis_with("", &events);
    events.reverse();
    let other = redis_with("", &events);
    for flags in ["", "--hour 2024-05-01T09", "--decayed"] {
        let all = top(&one, flags);
        assert_eq!(all.split(' ').count(), 4);
        assert_eq!(top(&other, flags), all);
        assert_eq!(top(&one, &format!("{flags} -n 2")), all[..7]);
    }
}

#[test]
fn a_decayed_weight_halves_every_half_life() {
    let old = ("2024-05-01T00:00:00Z", "old");
    let redis = redis_with("", &[old, old, old, ("2024-05-01T12:00:00Z", "new")]);
    assert_eq!(top(&redis, "--decayed"), "new=1 old=0.75");
    assert_eq!(top(&redis, "--decayed --at 2024-05-01T18"), "new=0.5 old=0.375");
}

#[test]
fn years_at_a_half_life_of_one_minute_give_finite_scores_in_order() {
    let events =
        [("2014-05-01T00:00Z", "a"), ("2024-05-01T00:00Z", "b"), ("2024-05-01T00:01Z", "c")];
    let redis = redis_with("--half-life 1m", &events);
    assert_eq!(top(&redis, "--decayed"), "c=1 b=0.5 a=0");
    assert!(hotsieve(&redis, "top --decayed --at 2025-01-01").text().contains("0.00"));
}

#[test]
fn hours_and_days_are_local() {
    let berlin = redis_with(
        "--timezone Europe/Berlin",
        &[
            ("2024-10-26T21:59:59Z", "before"),
            ("2024-10-27 00:00", "long"),
            ("2024-10-27T02:30:00+02:00", "long"),
            ("2024-10-27T02:30:00+01:00", "long"),
            ("2024-10-27T22:59:59Z", "long"),
            ("2024-10-27T23:00:00Z", "after"),
        ],
    );
    assert_eq!(top(&berlin, "--day 2024-10-27"), "long=4");
    assert_eq!(top(&berlin, "--hour 2024-10-27T02+01:00"), "long=1");
    assert_eq!(top(&berlin, ""), "long=3 after=1");

    let events = [("2024-05-01T18:29:59Z", "before"), ("2024-05-01T18:30:00Z", "after")];
    let kolkata = redis_with("--timezone asia/kolkata", &events);
    assert_eq!(top(&kolkata, "--hour 2024-05-01T23"), "before=1");
    assert_eq!(top(&kolkata, "--day 2024-05-02"), "after=1");
}

#[test]
fn uniques_equal_a_hyperloglog_that_was_given_every_digest() {
    let redis = Redis::start();
    let rows: Vec<_> = (0..30_000)
        .map(|n| (n % 3, format!("u{}", n % 20_011), format!("t{}", n % 5_003)))
        .collect();
    let line = |(hour, user, term): &(_, _, _)| format!("2024-05-01T0{hour},{user},{term}\n");
    let flags = "--id none --columns timestamp,user_id,term";
    ingest(&redis, flags, rows.iter().map(line).collect::<String>()).text();

    let key: String = redis.query(&["HGET", "hotsieve:{default}:state", "key"]);
    let key: DigestKey = key.parse().unwrap();
    for (window, hours) in
        [("--hour 2024-05-01T01", 1..2), ("--last 2h", 1..3), ("--day 2024-05-01", 0..3)]
    {
        let result = hotsieve(&redis, &format!("uniques {window}")).json();
        let rows = rows.iter().filter(|row| hours.contains(&row.0));
        let (users, terms): (Vec<_>, Vec<_>) = rows.map(|(_, user, term)| (user, term)).unzip();
        for (field, values) in [("users", users), ("terms", terms)] {
            let digests: Vec<_> =
                values.iter().map(|v| key.digest(v).to_le_bytes().to_vec()).collect();
            let mut calls = redis::pipe();
            calls.del("all").ignore().pfadd("all", digests).ignore().pfcount("all");
            let (count,): (u64,) = calls.query(&mut redis.connection()).unwrap();
            assert_eq!(result[field], count, "{field} {window}");
        }
    }
}

#[test]
fn status_gives_the_counters_of_the_namespaces_life_and_its_memory() {
    let redis = two_days();
    ingest(&redis, "", one_search().repeat(2) + "{}\n" + &searches(&[("2024-05-01", "")])).text();
    let status = hotsieve(&redis, "status").json();
    assert_eq!(counters(&status), [10, 7, 1, 1, 1]);
    assert_eq!((&status["lag"], &status["gaps"]), (&json!(0), &json!([])));
    for part in ["rankings", "uniques", "rejects"] {
        assert!(status["memory"][part].as_u64().unwrap() > 0, "{status}");
    }
    let text = hotsieve(&redis, "status").text();
    assert!(text.contains("10 read: 7 counted, 1 duplicates, 1 skipped, 1 rejected"), "{text}");
}

#[test]
fn purge_removes_what_is_older_and_keeps_it_out() {
    let redis = two_days();
    hotsieve(&redis, "purge --before 2099-01-01").fails(2);
    let purged = hotsieve(&redis, "purge --before 2024-05-01T23:40").json();
    assert_eq!(purged["before"], "2024-05-01T23:00:00Z");
    assert_eq!(top(&redis, "--day 2024-05-01"), "tv=2 boots=1");
    let uniques = hotsieve(&redis, "uniques --day 2024-05-01").json();
    assert_eq!((&uniques["complete"], uniques["users"].as_u64() <= Some(3)), (&json!(false), true));
    assert_eq!(counters(&ingest(&redis, "", one_search()).json()), [1, 0, 0, 0, 1]);
}

#[test]
fn a_day_can_be_purged_hour_by_hour() {
    let redis = two_days();
    for before in ["2024-05-01T05:00:00Z", "2024-05-01T23:00:00Z"] {
        assert_eq!(hotsieve(&redis, &format!("purge --before {before}")).json()["before"], before);
    }
    assert_eq!(top(&redis, "--day 2024-05-01"), "tv=2 boots=1");
}

#[test]
fn a_full_redis_can_be_queried_and_purged() {
    let redis = two_days();
    redis.query::<()>(&["CONFIG", "SET", "maxmemory", "1"]);
    assert_eq!(counters(&hotsieve(&redis, "status").json())[1], 6);
    hotsieve(&redis, "purge --before 2024-05-02").text();
    assert_eq!(redis.query::<Vec<String>>(&["KEYS", "*2024-05-01*"]), [""; 0]);
    assert_eq!(top(&redis, ""), "boots=1");
    assert_eq!(hotsieve(&redis, "uniques").json()["users"], 1);
}
