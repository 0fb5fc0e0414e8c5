//! Making, changing and removing topics. Each call returns once clients can see its effect.

use futures_executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::{Offset, TopicPartitionList};

use super::Kafka;
use crate::wait::{PATIENCE, wait_until};

impl Kafka {
    /// Creates a topic, with settings such as `("cleanup.policy", "compact")`.
    pub fn create_topic(&self, name: &str, partitions: i32, config: &[(&str, &str)]) {
        let mut topic = NewTopic::new(name, partitions, TopicReplication::Fixed(1));
        topic.config = config.to_vec();
        let mut results = block_on(self.admin().create_topics([&topic], &options()))
            .expect("ask Kafka to create a topic");
        results.remove(0).expect("create the topic");
        self.wait_for_partitions(name, partitions);
    }

    /// Deletes a topic.
    pub fn delete_topic(&self, name: &str) {
        let mut results = block_on(self.admin().delete_topics(&[name], &options()))
            .expect("ask Kafka to delete a topic");
        results.remove(0).expect("delete the topic");
        self.wait_for_partitions(name, 0);
    }

    /// Grows a topic to `total` partitions.
    pub fn add_partitions(&self, topic: &str, total: i32) {
        let growth = NewPartitions::new(topic, total.try_into().expect("a positive total"));
        let mut results = block_on(self.admin().create_partitions([&growth], &options()))
            .expect("ask Kafka to add partitions");
        results.remove(0).expect("add the partitions");
        self.wait_for_partitions(topic, total);
    }

    /// Deletes a partition's records before an offset, as retention would.
    pub fn trim(&self, topic: &str, partition: i32, before_offset: i64) {
        let mut cut = TopicPartitionList::new();
        cut.add_partition_offset(topic, partition, Offset::Offset(before_offset))
            .expect("a valid offset");
        let results = block_on(self.admin().delete_records(&cut, &options()))
            .expect("ask Kafka to delete records");
        results.elements()[0].error().expect("delete the records");
    }

    /// How many partitions a topic has: none if it does not exist.
    pub(super) fn partition_count(&self, topic: &str) -> i32 {
        let metadata =
            self.admin().inner().fetch_metadata(Some(topic), PATIENCE).expect("fetch metadata");
        metadata.topics()[0].partitions().len() as i32
    }

    fn wait_for_partitions(&self, topic: &str, count: i32) {
        wait_until(&format!("{topic} has {count} partitions"), || {
            self.partition_count(topic) == count
        });
        // A partition is listed a moment before its leader serves it.
        let admin = self.admin();
        for partition in 0..count {
            wait_until(&format!("{topic}:{partition} is served"), || {
                admin.inner().fetch_watermarks(topic, partition, PATIENCE).is_ok()
            });
        }
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client_config(&[]).create().expect("create a Kafka admin client")
    }
}

fn options() -> AdminOptions {
    AdminOptions::new().operation_timeout(Some(PATIENCE)).request_timeout(Some(PATIENCE))
}
