//! Records to decode, and decoders for them.

use chrono::DateTime;
use hotsieve_schemas::{Decoder, DigestKey, Event, Mapping, Millis, Outcome, Reason, Rules};

pub const KEY: DigestKey = DigestKey(7);
pub const TIME: &str = "2024-05-01T09:30:00Z";
pub const NOW: &str = "2024-06-01T00:00:00Z";

pub fn at(rfc_3339: &str) -> Millis {
    DateTime::parse_from_rfc3339(rfc_3339).unwrap().timestamp_millis()
}

pub fn decoder(mapping: &Mapping) -> Decoder {
    Decoder::new(mapping, &Rules::default(), KEY, at(NOW))
}

/// Decodes JSON by the default mapping.
pub fn decode(record: impl AsRef<[u8]>) -> Result<Outcome, Reason> {
    decoder(&Mapping::default()).json(record.as_ref(), None)
}

/// A sound record, but for `field`, which is the JSON text `value`.
pub fn record_with(field: &str, value: &str) -> String {
    let time = format!("{TIME:?}");
    let sound = [("event_id", "1"), ("timestamp", &time), ("term", "\"boots\"")];
    let fields = sound.into_iter().filter(|(name, _)| *name != field).chain([(field, value)]);
    let fields: Vec<_> = fields.map(|(name, value)| format!("{name:?}:{value}")).collect();
    format!("{{{}}}", fields.join(","))
}

#[track_caller]
pub fn event(decoded: Result<Outcome, Reason>) -> Event {
    match decoded {
        Ok(Outcome::Event(event)) => event,
        other => panic!("not an event: {other:?}"),
    }
}
