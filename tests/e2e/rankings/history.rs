//! `hotsieve history`

use super::shop::{Shop, times};
use crate::program::Finish;

fn shop() -> Shop {
    let searches = [times(4, "2024-05-01T23:10", "tv"), times(1, "2024-05-02T01:10", "tv")];
    Shop::with("", &searches.concat())
}

#[test]
fn a_history_has_every_step_also_the_empty_ones() {
    let shop = shop();
    assert_eq!(
        shop.rows("history ＴＶ --last 3h"),
        "2024-05-01T23:00:00Z,4 2024-05-02T00:00:00Z,0 2024-05-02T01:00:00Z,1"
    );
    assert_eq!(
        shop.rows("history tv --from 2024-04-30"),
        "2024-04-30T00:00:00Z,0 2024-05-01T00:00:00Z,4 2024-05-02T00:00:00Z,1"
    );
}

#[test]
fn the_chart_is_to_scale_and_tells_what_is_gone_from_what_is_zero() {
    let shop = shop();
    let chart = shop.run("history tv --last 3h").text();
    let bars: Vec<_> = chart.lines().rev().take(3).map(|line| line.matches('█').count()).collect();
    assert_eq!(bars, [5, 0, 20]);

    shop.run("purge --before 2024-05-02").text();
    let chart = shop.run("history tv --last 3h").text();
    assert!(chart.contains("23:00  ?  no longer kept") && chart.contains("incomplete"), "{chart}");
}
