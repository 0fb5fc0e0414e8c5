//! Events, into a block's bytes and out again.

use chrono_tz::{Asia, Australia, Europe, Tz};
use hotsieve_schemas::block::{self, Block, Builder};
use hotsieve_schemas::time::DAY;
use hotsieve_schemas::{Calendar, Day, Event, Hour, Invalid};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::records::at;
use crate::seeded::seeded;

fn pack(calendar: Calendar, events: &[Event]) -> Block {
    let mut builder = Builder::new(calendar);
    events.iter().for_each(|event| builder.push(event));
    builder.finish()
}

fn unpack(bytes: &[u8]) -> Result<Vec<(Hour, Day, Event)>, Invalid> {
    let mut events = Vec::new();
    for section in block::sections(bytes) {
        let section = section?;
        for entry in section.entries() {
            let entry = entry?;
            let time = section.hour.0.wrapping_add(entry.millis.into());
            let term = String::from_utf8_lossy(entry.term).into();
            events.push((
                section.hour,
                section.day,
                Event { id: None, time, user: entry.user, term },
            ));
        }
    }
    Ok(events)
}

/// Events around a night on which Lord Howe's clocks go back half an hour.
fn events() -> impl Strategy<Value = Vec<Event>> {
    let start = at("2024-04-06T00:00:00Z");
    let user = proptest::option::of(prop_oneof![i64::MIN..0, 1..i64::MAX]);
    let event = (any::<Option<i64>>(), start..start + DAY, user, ".{1,8}|x{1024}")
        .prop_map(|(id, time, user, term)| Event { id, time, user, term: term.into() });
    vec(event, 1..20)
}

#[test]
fn the_stored_bytes_do_not_change() {
    let event = Event { id: Some(-2), time: 3_600_258, user: Some(3), term: "tv".into() };
    let block = pack(Calendar(Tz::UTC), &[event]);
    assert_eq!(block::pack_ids(&block.ids), b"\xfe\xff\xff\xff\xff\xff\xff\xff");
    let section = b"\x80\xee\x36\0\0\0\0\0\x3b\xf9\x0a\0\x10\0\0\0";
    assert_eq!(block.events, [&section[..], b"\x02\x01\0\0\x03\0\0\0\0\0\0\0\x02\0tv"].concat());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_block_gives_back_its_events_by_hour(
        mut events in events(),
        zone in select(&[Tz::UTC, Europe::Berlin, Asia::Kathmandu, Australia::Lord_Howe][..]),
    ) {
        let calendar = Calendar(zone);
        let block = pack(calendar, &events);
        let ids: Vec<_> = events.iter_mut().filter_map(|event| event.id.take()).collect();
        prop_assert_eq!(block::unpack_ids(&block::pack_ids(&block.ids)).collect::<Vec<_>>(), ids);
        prop_assert_eq!(Some(block.newest), events.iter().map(|event| event.time).max());

        events.sort_by_key(|event| calendar.hour(event.time));
        let placed = events.into_iter().map(|e| (calendar.hour(e.time), calendar.day(e.time), e));
        prop_assert_eq!(unpack(&block.events), Ok(placed.collect()));
    }

    #[test]
    fn a_block_that_is_cut_short_gives_no_wrong_event(events in events(), cut: Index) {
        let bytes = pack(Calendar(Tz::UTC), &events).events;
        let (whole, part) = (unpack(&bytes).unwrap(), unpack(&bytes[..cut.index(bytes.len())]));
        prop_assert!(part.ok().is_none_or(|part| whole.starts_with(&part)));
    }

    #[test]
    fn a_damaged_block_is_read_within_its_bytes(events in events(), place: Index, byte: u8) {
        let mut bytes = pack(Calendar(Tz::UTC), &events).events;
        *place.get_mut(&mut bytes) = byte;
        prop_assert!(unpack(&bytes).unwrap_or_default().len() < bytes.len());
    }
}
