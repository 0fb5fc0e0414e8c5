//! What `hotsieve demo` runs on: a private Redis, a private Kafka, and a shop's searches.

mod kafka;
mod redis;
mod shop;

pub use kafka::{PrivateKafka, Producer, TOPIC};
pub use redis::PrivateRedis;
pub use shop::Shop;
mod stream;
pub use stream::{stream_file, stream_shop};
