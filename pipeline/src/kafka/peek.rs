//! The newest records of some topics, read without joining a group or committing.

use std::time::Instant;

use anyhow::Result;
use rdkafka::consumer::Consumer;
use rdkafka::error::KafkaError;
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{Message, Offset};

use super::Settings;
use super::cluster::{Cluster, TIMEOUT, list};
use crate::inspect::{Sample, Sampled};

/// About the same number from each partition.
pub async fn peek(settings: &Settings, topics: &[String]) -> Result<Sample> {
    let cluster = Cluster::new(settings)?;
    let (_, places) = cluster.places(topics).await?;
    let firsts = cluster.offsets(&places, Offset::Beginning).await?;
    let ends = cluster.offsets(&places, Offset::End).await?;
    let share = Sample::MOST_RECORDS.div_ceil(places.len()) as u64;
    let starts =
        firsts.into_iter().zip(ends).map(|(first, end)| first.max(end.saturating_sub(share)));
    // librdkafka assigns only to a client that names a group.
    let consumer = settings.client(Some("hotsieve-inspect"))?;
    consumer.assign(&list(
        places.iter().zip(starts.map(|start| Offset::Offset(start.cast_signed()))),
    )?)?;
    let read = move || {
        let (mut sample, mut unfinished, began) = (Sample::default(), places.len(), Instant::now());
        while unfinished > 0 && began.elapsed() < TIMEOUT {
            let record = match consumer.poll(TIMEOUT / 100).transpose() {
                Err(KafkaError::PartitionEOF(_)) => {
                    unfinished -= 1;
                    continue;
                }
                polled => polled?.as_ref().and_then(sampled),
            };
            if record.is_some_and(|record| !sample.push(record)) {
                break;
            }
        }
        Ok(sample)
    };
    tokio::task::spawn_blocking(read).await?
}

/// A tombstone has nothing to show.
fn sampled(message: &BorrowedMessage) -> Option<Sampled> {
    let headers = message.headers().into_iter().flat_map(Headers::iter);
    Some(Sampled {
        json: message.payload()?.to_vec(),
        stamp: message.timestamp().to_millis().or(Some(0)),
        key: message.key().map(<[u8]>::to_vec),
        headers: headers
            .filter_map(|header| Some((header.key.into(), header.value?.to_vec())))
            .collect(),
    })
}
