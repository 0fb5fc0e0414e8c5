//! Writing records, and seeing how far a group has read them.

use std::sync::OnceLock;
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext};
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::Kafka;
use crate::wait::PATIENCE;

/// How long a producer with a full queue waits for the broker to drain it.
const DRAIN_PAUSE: Duration = Duration::from_millis(10);

impl Kafka {
    /// Writes each `(partition, value)` exactly once and in order, and returns when the broker
    /// has them all.
    pub fn produce(&self, topic: &str, records: impl IntoIterator<Item = (i32, impl AsRef<[u8]>)>) {
        self.produce_with(&[], topic, records);
    }

    /// [`Kafka::produce`] with further librdkafka properties, such as `compression.type`.
    pub fn produce_with(
        &self,
        properties: &[(&str, &str)],
        topic: &str,
        records: impl IntoIterator<Item = (i32, impl AsRef<[u8]>)>,
    ) {
        let producer: BaseProducer<Deliveries> = self
            .client_config(properties)
            .set("enable.idempotence", "true")
            .create_with_context(Deliveries::default())
            .expect("create a Kafka producer");
        for (partition, value) in records {
            let mut record =
                BaseRecord::<(), _>::to(topic).partition(partition).payload(value.as_ref());
            while let Err((error, unsent)) = producer.send(record) {
                let full = error.rdkafka_error_code() == Some(RDKafkaErrorCode::QueueFull);
                assert!(full, "cannot produce to {topic}:{partition}: {error}");
                producer.poll(DRAIN_PAUSE);
                record = unsent;
            }
        }
        producer.flush(PATIENCE).expect("flush the records");
        if let Some(error) = producer.context().first_failure.get() {
            panic!("a record did not reach {topic}: {error}");
        }
    }

    /// A plain producer with further librdkafka properties, for keys, tombstones, timestamps
    /// and transactions.
    pub fn producer(&self, properties: &[(&str, &str)]) -> BaseProducer {
        self.client_config(properties).create().expect("create a Kafka producer")
    }

    /// A group's committed offset, the next one it would read, in each partition of a topic.
    pub fn committed(&self, group: &str, topic: &str) -> Vec<Option<i64>> {
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, self.partition_count(topic) - 1);
        // It never subscribes, so it does not disturb the group.
        let consumer: BaseConsumer =
            self.client_config(&[("group.id", group)]).create().expect("create a Kafka consumer");
        let committed = consumer.committed_offsets(partitions, PATIENCE).expect("fetch offsets");
        committed
            .elements()
            .iter()
            .map(|partition| {
                partition.error().expect("fetch a partition's offset");
                match partition.offset() {
                    Offset::Offset(offset) => Some(offset),
                    _ => None,
                }
            })
            .collect()
    }
}

/// Remembers a failed delivery, of which a flush says nothing.
#[derive(Default)]
struct Deliveries {
    first_failure: OnceLock<KafkaError>,
}

impl ClientContext for Deliveries {}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.first_failure.get_or_init(|| error.clone());
        }
    }
}
