//! Records that do not fit the mapping.

use hotsieve_harness::Redis;

use super::audit::{assert_exact, status, wait_until_exact};
use super::event::events;
use super::topic::Topic;
use super::worker::Worker;
use crate::program::{Finish, counters, hotsieve};

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn a_wrong_mapping_names_the_fields_and_covers_nothing() {
    let (redis, mut topic) = (Redis::start(), Topic::new("wrong-mapping", 2));
    topic.send(events(0..50));
    for arguments in ["--term query --until-end", "--term query"] {
        let error = topic.run(&redis, arguments).fails(1);
        assert!(error.contains("\"event_id\"") && error.contains("Set --term"), "{error}");
        assert_eq!(status(&redis)["read"], 0);
    }
    topic.run(&redis, "--until-end").text();
    assert_exact(&redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn a_renamed_field_stops_the_worker_before_its_records_until_the_mapping_is_mended() {
    let (redis, mut topic) = (Redis::start(), Topic::new("renamed", 1));
    topic.send(events(0..2_000));
    for event in events(2_000..4_000) {
        topic.write(0, Some(&event.json().replace("\"term\"", "\"query\"")), Some(event));
    }
    topic.flush();
    let error = topic.run(&redis, "").fails(1);
    assert!(error.contains(":2000") && error.contains("\"query\""), "{error}");
    assert_eq!(counters(&status(&redis)), [2_000, 2_000, 0, 0, 0]);
    assert_eq!(topic.committed(), [2_000]);

    topic.run(&redis, "--term term|query --until-end").text();
    assert_exact(&redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn accept_rejects_goes_on_through_a_flood() {
    let (redis, mut topic) = (Redis::start(), Topic::new("flood", 1));
    topic.send_uncounted(0, vec!["{}".into(); 2_000]);
    topic.send(events(0..10));
    let result = topic.run(&redis, "--accept-rejects --until-end").json();
    assert_eq!(counters(&result), [2_010, 10, 0, 2_000, 0]);
    assert_exact(&redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn a_bad_last_record_is_rejected_with_its_position_and_a_tombstone_is_skipped() {
    let (redis, mut topic) = (Redis::start(), Topic::new("bad-record", 1));
    topic.send(events(0..10));
    topic.write(0, None, None);
    topic.send_uncounted(0, ["{\"event_id\":".into()]);
    let mut worker = Worker::start(topic.run(&redis, ""));
    worker.wait_until("all is read", || counters(&status(&redis)) == [12, 10, 0, 1, 1]);
    wait_until_exact(&mut worker, &redis, &topic);
    let rejects = hotsieve(&redis, "rejects").text();
    assert!(rejects.contains("bad-record:0:11"), "{rejects}");
}
