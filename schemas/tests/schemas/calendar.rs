//! Local hours and days, and the windows made of them.

use chrono_tz::{America, Asia, Australia, Europe, Pacific, Tz};
use hotsieve_schemas::time::{DAY, HOUR, MINUTE};
use hotsieve_schemas::{Calendar, Hour, Window};
use proptest::prelude::*;

use crate::records::at;
use crate::seeded::seeded;

#[test]
fn a_day_is_as_long_as_the_local_clocks_make_it() {
    for (zone, start, length) in [
        (Tz::UTC, "2024-02-29T00:00:00Z", DAY),
        (Europe::Berlin, "2024-03-31T00:00:00+01:00", 23 * HOUR),
        (Europe::Berlin, "2024-10-27T00:00:00+02:00", 25 * HOUR),
        (Asia::Kolkata, "2024-05-01T00:00:00+05:30", DAY),
        (America::Santiago, "2024-09-08T01:00:00-03:00", 23 * HOUR),
        (America::Havana, "2024-11-03T00:00:00-04:00", 25 * HOUR),
        (Australia::Lord_Howe, "2024-04-07T00:00:00+11:00", DAY + 30 * MINUTE),
    ] {
        let (calendar, day) = (Calendar(zone), start[..10].parse().unwrap());
        let times = at(start)..at(start) + length;
        assert_eq!(calendar.day_times(day), times, "{zone}");
        assert_eq!([times.start, times.end - 1].map(|time| calendar.day(time)), [day; 2], "{zone}");
    }
}

#[test]
fn an_hour_starts_on_the_local_hour() {
    for (zone, time, start) in [
        (Tz::UTC, "2024-05-01T09:59:59.999Z", "2024-05-01T09:00:00Z"),
        (Asia::Kolkata, "2024-05-01T09:29:59Z", "2024-05-01T08:30:00Z"),
        (Asia::Kolkata, "2024-05-01T09:30:00Z", "2024-05-01T09:30:00Z"),
        (Asia::Kathmandu, "2024-05-01T09:00:00Z", "2024-05-01T08:15:00Z"),
        (Europe::Berlin, "2024-10-27T02:30:00+02:00", "2024-10-27T00:00:00Z"),
        (Europe::Berlin, "2024-10-27T02:30:00+01:00", "2024-10-27T01:00:00Z"),
    ] {
        assert_eq!(Calendar(zone).hour(at(time)), Hour(at(start)), "{zone} {time}");
    }
}

#[test]
fn the_last_day_is_24_hours_across_midnight_and_clock_changes() {
    for (zone, newest, end) in [
        (Tz::UTC, "2024-05-01T00:00:00Z", "2024-05-01T01:00:00Z"),
        (Europe::Berlin, "2024-03-31T12:10:00+02:00", "2024-03-31T13:00:00+02:00"),
        (Europe::Berlin, "2024-10-27T12:10:00+01:00", "2024-10-27T13:00:00+01:00"),
        (Asia::Kolkata, "2024-05-01T00:10:00+05:30", "2024-05-01T01:00:00+05:30"),
    ] {
        let times = Window::default().times(Calendar(zone), 0, at(newest)).unwrap();
        assert_eq!(times, at(end) - DAY..at(end), "{zone} {newest}");
    }
}

#[test]
fn hours_tile_every_day_of_a_year_in_the_oddest_zones() {
    let zones = [America::Havana, America::St_Johns, Australia::Lord_Howe, Pacific::Chatham];
    for calendar in zones.map(Calendar) {
        let mut hour = calendar.hour(at("2024-01-01T00:00:00Z"));
        while hour.0 < at("2025-01-01T00:00:00Z") {
            assert_nested(calendar, hour.0);
            hour = Hour(calendar.hour_times(hour).end);
        }
    }
}

fn assert_nested(calendar: Calendar, time: i64) {
    let hour = calendar.hour_times(calendar.hour(time));
    let day = calendar.day_times(calendar.day(time));
    assert!(hour.contains(&time), "{calendar:?} {time}");
    assert_eq!(calendar.hour(hour.end - 1), Hour(hour.start), "{calendar:?} {time}");
    assert_eq!(calendar.hour(hour.end), Hour(hour.end), "{calendar:?} {time}");
    assert!(day.start <= hour.start && hour.end <= day.end, "{calendar:?} {time}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_time_lies_in_its_hour_and_the_hour_in_its_day(
        time in at("2012-01-01T00:00:00Z")..at("2040-01-01T00:00:00Z"),
        zone in proptest::sample::select(&chrono_tz::TZ_VARIANTS[..]),
    ) {
        assert_nested(Calendar(zone), time);
    }
}
