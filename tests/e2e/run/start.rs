//! Starting, and stopping at the end.

use hotsieve_harness::{Kafka, Redis, free_port};

use super::audit::{assert_exact, status};
use super::event::events;
use super::topic::Topic;
use crate::program::{Finish, counters, hotsieve};

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn until_end_counts_exactly_commits_and_changes_nothing_when_repeated() {
    let (redis, mut topic) = (Redis::start(), Topic::new("until-end", 3));
    topic.send(events(0..5_000).chain(events(1_000..2_000)));
    for expected in [[6_000, 5_000, 1_000, 0, 0], [0; 5]] {
        assert_eq!(counters(&topic.run(&redis, "--until-end").json()), expected);
        assert_exact(&redis, &topic);
        assert_eq!(topic.committed(), topic.ends());
    }
    assert_eq!(status(&redis)["lag"], 0);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn until_end_ends_on_an_empty_topic_and_on_an_empty_partition() {
    let (redis, mut topic) = (Redis::start(), Topic::new("empty", 2));
    assert_eq!(counters(&topic.run(&redis, "--until-end").json()), [0; 5]);
    topic.send_to(1, events(0..10));
    topic.run(&redis, "--until-end").text();
    assert_exact(&redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn a_missing_topic_is_named() {
    let arguments = format!("run -b {} -t no-such-topic", Kafka::shared().brokers());
    let error = hotsieve(&Redis::start(), &arguments).fails(1);
    assert!(error.contains("no topic \"no-such-topic\"") && error.contains("--topic"), "{error}");
}

#[test]
fn an_unreachable_broker_is_named_in_one_line() {
    let brokers = format!("127.0.0.1:{}", free_port());
    let error = hotsieve(&Redis::start(), &format!("run -b {brokers} -t searches")).fails(1);
    assert!(error.contains(&brokers) && error.contains("--brokers"), "{error}");
    assert_eq!(error.lines().count(), 1, "{error}");
}
