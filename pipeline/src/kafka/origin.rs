//! Where reading starts, and whether Kafka still has everything from there on.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Result, bail};
use hotsieve_operators::{Appender, Batch, Keeper, Namespace};
use hotsieve_schemas::{Invalid, Span, time};
use rdkafka::Offset;
use rdkafka::consumer::BaseConsumer;

use super::cluster::{Cluster, Place, partitions};
use super::commit::earlier_origins;

/// `earliest`, `latest`, a time, or `[TOPIC:]PARTITION:OFFSET[,…]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    Earliest,
    Latest,
    /// Still text, since it may be in the namespace's time zone.
    Time(String),
    /// Partitions that are not named start at their earliest offset.
    Offsets(Vec<(Option<String>, i32, u64)>),
}

impl FromStr for Start {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let offset = |part: &str| {
            let (rest, offset) = part.rsplit_once(':')?;
            let (topic, number) =
                rest.rsplit_once(':').map_or((None, rest), |(t, n)| (Some(t.into()), n));
            Some((topic, number.parse().ok()?, offset.parse().ok()?))
        };
        match text {
            "earliest" => Ok(Self::Earliest),
            "latest" => Ok(Self::Latest),
            _ if time::Reader::new(chrono_tz::UTC, None).read(text).is_ok() => {
                Ok(Self::Time(text.into()))
            }
            _ => text.split(',').map(offset).collect::<Option<_>>().map(Self::Offsets).ok_or_else(
                || {
                    Invalid(
                        "a position is earliest, latest, a time, or [TOPIC:]PARTITION:OFFSET,…"
                            .into(),
                    )
                },
            ),
        }
    }
}

impl Start {
    async fn offsets(
        &self,
        cluster: &Cluster,
        namespace: &Namespace,
        places: &[Place],
    ) -> Result<Vec<u64>> {
        let at = match self {
            Self::Earliest | Self::Offsets(_) => Offset::Beginning,
            Self::Latest => Offset::End,
            Self::Time(text) => {
                Offset::Offset(time::Reader::new(namespace.rules().timezone, None).read(text)?)
            }
        };
        let mut offsets = cluster.offsets(places, at).await?;
        if let Self::Offsets(named) = self {
            let ends = cluster.offsets(places, Offset::End).await?;
            for (topic, number, offset) in named {
                let is_it =
                    |p: &Place| p.number == *number && topic.as_ref().is_none_or(|t| *t == p.topic);
                let [i] = (0..places.len()).filter(|&i| is_it(&places[i])).collect::<Vec<_>>()[..]
                else {
                    bail!(Invalid(format!(
                        "--from names partition {number}, which is in no topic or in several"
                    )))
                };
                let (partition, first, end) = (&places[i].partition, offsets[i], ends[i]);
                if *offset > end {
                    bail!(Invalid(format!(
                        "--from {offset} is past {partition}, which holds {first} to {end}"
                    )));
                }
                offsets[i] = *offset;
            }
        }
        Ok(offsets)
    }
}

/// Gives the namespace an origin for each of `places`, unless it has one.
pub(super) async fn set_origins(
    cluster: &Cluster,
    consumer: &Arc<BaseConsumer>,
    namespace: &Namespace,
    (cluster_id, places): (&str, &[Place]),
    from: Option<&Start>,
) -> Result<()> {
    let asked = from.unwrap_or(&Start::Earliest).offsets(cluster, namespace, places).await?;
    // If the group has read these before, Redis has lost them, and they must be read from there.
    let earlier = earlier_origins(consumer, namespace, places).await?;
    let origins = asked.into_iter().zip(earlier).map(|(asked, earlier)| match (earlier, from) {
        (Some(earlier), Some(_)) => earlier.min(asked),
        (earlier, _) => earlier.unwrap_or(asked),
    });
    let mut origins = partitions(places).into_iter().zip(origins);
    for topic in places.chunk_by(|a, b| a.topic == b.topic) {
        let origins: Vec<_> = origins.by_ref().take(topic.len()).collect();
        let name = format!("topic/{cluster_id}/{}", topic[0].topic);
        namespace.set_origins(&name, &origins, from.is_some()).await?;
    }
    Ok(())
}

/// Fails if Kafka no longer has a partition's next offset, or records the gap and covers it.
/// Gives each place's end.
pub(super) async fn check_gaps(
    cluster: &Cluster,
    namespace: &Namespace,
    places: &[Place],
    accept_gaps: bool,
) -> Result<Vec<u64>> {
    // In this order, another worker's progress cannot look like a fault.
    let firsts = cluster.offsets(places, Offset::Beginning).await?;
    let progress = namespace.progress_with(&partitions(places)).await?;
    let ends = cluster.offsets(places, Offset::End).await?;
    let mut gaps = Vec::new();
    for ((Place { partition, .. }, first), &end) in places.iter().zip(firsts).zip(&ends) {
        let next = progress.partitions[partition].resume();
        if next > end {
            bail!(
                "{partition} ends at offset {end}, but has been read to {next}: Kafka has lost \
                 records, and will use their offsets again. Rebuild into a new --namespace"
            );
        }
        if next < first {
            gaps.push(Span { offsets: next..first, ..Span::at(partition.clone(), next) });
        }
    }
    if gaps.is_empty() {
        return Ok(ends);
    }
    let name = |gap: &Span| {
        format!("{} offsets {} to {}", gap.partition, gap.offsets.start, gap.offsets.end - 1)
    };
    let names = gaps.iter().map(name).collect::<Vec<_>>().join(", ");
    if !accept_gaps {
        bail!(
            "there is a gap: Kafka no longer has {names}, and namespace \"{}\" has not counted \
             them. To go on without them, add --accept-gaps",
            namespace.name()
        );
    }
    tracing::warn!("going on after a gap: {names}");
    for gap in &gaps {
        namespace.record_gap(&gap.partition, gap.offsets.clone()).await?;
    }
    let keeper = Keeper::new(namespace.clone());
    keeper.flush().await?;
    Appender::new(&keeper).append(&Batch { spans: gaps, ..Batch::default() }).await?;
    Ok(ends)
}
