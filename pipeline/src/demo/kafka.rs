//! A Kafka broker inside this process, and a producer for it.

use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::ClientConfig;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _};

/// The topic that a [`PrivateKafka`] has.
pub const TOPIC: &str = "searches";

const PARTITIONS: i32 = 4;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(30);

/// librdkafka's mock cluster, which speaks the Kafka protocol on a loopback port until dropped.
///
/// It keeps only the last 5 MiB of each partition, so a producer must not get that far ahead of
/// the consumer.
pub struct PrivateKafka {
    /// The client that runs the cluster.
    _host: BaseConsumer,
    brokers: String,
}

impl PrivateKafka {
    /// Starts one broker with an empty [`TOPIC`] of four partitions.
    pub fn start() -> Result<Self> {
        let host: BaseConsumer = ClientConfig::new().set("test.mock.num.brokers", "1").create()?;
        crate::kafka::hasten_mock_groups(&host);
        let cluster = host.client().mock_cluster().context("cannot start the demo's Kafka")?;
        cluster.create_topic(TOPIC, PARTITIONS, 1).context("cannot create the demo's topic")?;
        let brokers = cluster.bootstrap_servers();
        drop(cluster);
        Ok(Self { _host: host, brokers })
    }

    /// The address to give a client as `bootstrap.servers`.
    pub fn brokers(&self) -> String {
        self.brokers.clone()
    }

    /// A producer for [`TOPIC`], which can move to another thread.
    pub fn producer(&self) -> Result<Producer> {
        let client = ClientConfig::new()
            .set("bootstrap.servers", self.brokers())
            .set("queue.buffering.max.messages", "10000")
            .create()
            .context("cannot create the demo's producer")?;
        Ok(Producer { client, next_partition: 0 })
    }
}

/// Writes records to the partitions of [`TOPIC`] in turn.
pub struct Producer {
    client: BaseProducer,
    next_partition: i32,
}

impl Producer {
    /// Queues one record, waiting while the queue is full.
    pub fn send(&mut self, value: &[u8]) -> Result<()> {
        let partition = self.next_partition;
        self.next_partition = (partition + 1) % PARTITIONS;
        loop {
            let record = BaseRecord::<(), _>::to(TOPIC).partition(partition).payload(value);
            match self.client.send(record).map_err(|(error, _)| error) {
                Err(KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull)) => self.flush()?,
                sent => return sent.context("cannot send to the demo's Kafka"),
            }
        }
    }

    /// Waits until the queue is empty.
    pub fn flush(&self) -> Result<()> {
        self.client.flush(FLUSH_TIMEOUT).context("the demo's Kafka is not taking records")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_records_than_the_queue_holds_are_spread_over_all_partitions() {
        let kafka = PrivateKafka::start().unwrap();
        let mut producer = kafka.producer().unwrap();
        let sender = std::thread::spawn(move || {
            (0..24_000).for_each(|_| producer.send(b"{}").unwrap());
            producer.flush().unwrap();
            producer
        });
        let producer = sender.join().unwrap();
        for partition in 0..PARTITIONS {
            let offsets =
                producer.client.client().fetch_watermarks(TOPIC, partition, FLUSH_TIMEOUT);
            assert_eq!(offsets.unwrap(), (0, 6_000));
        }
    }
}
