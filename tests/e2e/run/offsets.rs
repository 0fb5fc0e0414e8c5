//! Where reading starts, and offsets that Kafka no longer has.

use hotsieve_harness::{Kafka, Redis};
use rdkafka::producer::BaseRecord;
use serde_json::json;

use super::audit::{assert_exact, status, wait_until_exact};
use super::event::{Event, HOUR, START, events};
use super::topic::Topic;
use super::worker::Worker;
use crate::program::{Finish, hotsieve};

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn from_latest_passes_over_what_is_there_even_after_redis_is_emptied() {
    let (mut redis, mut topic) = (Redis::start(), Topic::new("from-latest", 1));
    topic.send_uncounted(0, events(0..100).map(|event| event.json()));
    let mut worker = Worker::start(topic.run(&redis, "--from latest"));
    topic.send(events(100..200));
    worker.wait_until("all is committed", || topic.committed() == [200]);
    assert_exact(&redis, &topic);
    redis.restart_empty();
    wait_until_exact(&mut worker, &redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn from_an_offset_starts_there_and_can_later_move_back() {
    let (redis, mut topic) = (Redis::start(), Topic::new("from-offset", 2));
    topic.send(events(0..200));
    assert_eq!(topic.run(&redis, "--from 1:60 --until-end").json()["counted"], 140);
    assert_eq!(topic.run(&redis, "--from earliest --until-end").json()["read"], 60);
    assert_exact(&redis, &topic);
    let error = topic.run(&redis, "--from 1:101").fails(2);
    assert!(error.contains("0 to 100"), "{error}");
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn from_a_time_starts_at_the_first_record_stamped_then() {
    let (redis, mut topic) = (Redis::start(), Topic::new("from-time", 2));
    for hour in 0..10 {
        let time = START + hour * HOUR;
        let json = Event::new(hour as u64, time).json();
        let record = BaseRecord::<(), _>::to(topic.name).partition((hour >= 3).into());
        topic.producer.send(record.payload(&json).timestamp(time)).unwrap();
        if hour >= 6 {
            topic.recount.add_json(json.as_bytes());
        }
    }
    topic.flush();
    topic.run(&redis, "--from 2024-01-01T06:00:00Z --until-end").text();
    assert_exact(&redis, &topic);
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn an_expired_offset_stops_the_worker_until_the_gap_is_accepted() {
    let (kafka, redis, mut topic) = (Kafka::shared(), Redis::start(), Topic::new("gap", 1));
    topic.send(events(0..100));
    topic.run(&redis, "--until-end").text();
    topic.send_uncounted(0, events(100..150).map(|event| event.json()));
    topic.send(events(150..200));
    kafka.trim(topic.name, 0, 150);

    let error = topic.run(&redis, "--until-end").fails(1);
    assert!(error.contains("offsets 100 to 149") && error.contains("--accept-gaps"), "{error}");
    assert_eq!(topic.committed(), [100]);

    topic.run(&redis, "--until-end --accept-gaps").text();
    topic.run(&redis, "--until-end").text();
    assert_exact(&redis, &topic);
    assert_eq!(status(&redis)["gaps"], json!([{"partition": "gap:0", "from": 100, "to": 150}]));
    assert!(hotsieve(&redis, "status").text().contains("100 to 149 were never counted"));
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn an_offset_that_expires_under_a_live_worker_stops_it() {
    let (kafka, redis, mut topic) = (Kafka::shared(), Redis::start(), Topic::new("live-gap", 1));
    let mut worker = Worker::start(topic.run(&redis, ""));
    worker.signal("STOP");
    // The fetch that is on its way may still bring the first of these.
    topic.send(events(0..100));
    topic.send(events(100..30_000));
    kafka.trim(topic.name, 0, 29_000);
    worker.signal("CONT");
    let error = worker.exits(1);
    assert!(error.contains("to 28999") && error.contains("--accept-gaps"), "{error}");
}

#[test]
#[ignore = "needs Apache Kafka: ./dev test"]
fn a_trimmed_topic_is_a_first_start_once_and_a_gap_after_redis_is_emptied() {
    let (kafka, mut redis, mut topic) = (Kafka::shared(), Redis::start(), Topic::new("trimmed", 1));
    topic.send(events(0..100));
    kafka.trim(topic.name, 0, 10);
    assert_eq!(topic.run(&redis, "--until-end").json()["counted"], 90);
    kafka.trim(topic.name, 0, 50);
    redis.restart_empty();
    for _ in 0..2 {
        let error = topic.run(&redis, "--until-end").fails(1);
        assert!(error.contains("offsets 10 to 49"), "{error}");
    }
}
