//! One search, and how it is written. No value holds a character that JSON or CSV must escape.

use chrono::{DateTime, SecondsFormat, Utc};

/// A search. Only its id, time, user and term matter to the job.
#[derive(Debug, Default, PartialEq)]
pub struct Event {
    pub id: String,
    pub time: DateTime<Utc>,
    pub user: u32,
    pub term: String,
    pub tenant: u8,
    pub results: u16,
    pub page: u8,
    pub device: &'static str,
    /// The numbers of the products that were shown.
    pub listed: Vec<u32>,
}

impl Event {
    /// The names of the cells of [`Event::csv`].
    pub const CSV_HEADER: &str =
        "event_id,timestamp,user_id,term,tenant,results,device,locale,page";

    /// The event as one line of JSON.
    pub fn json(&self) -> String {
        let Self { id, user, term, tenant, results, page, device, .. } = self;
        let (time, listed) = (self.timestamp(), self.listed_field());
        let context = format!(r#"{{"device":"{device}","locale":"en-US","page":{page}}}"#);
        let extras = format!(r#""tenant":"shop-{tenant}","results":{results},"context":{context}"#);
        format!(
            r#"{{"event_id":"{id}","timestamp":"{time}","user_id":"u-{user}",{listed}"term":"{term}",{extras}}}"#
        )
    }

    /// The event as one row of CSV, which has no place for the listed products.
    pub fn csv(&self) -> String {
        let Self { id, user, term, tenant, results, page, device, .. } = self;
        let time = self.timestamp();
        format!("{id},{time},u-{user},{term},shop-{tenant},{results},{device},en-US,{page}")
    }

    fn timestamp(&self) -> String {
        self.time.to_rfc3339_opts(SecondsFormat::Millis, true)
    }

    /// It goes before the term, so that a parser cannot stop short of it.
    fn listed_field(&self) -> String {
        if self.listed.is_empty() {
            return String::new();
        }
        let product = |number: &u32| {
            let price = number % 500;
            format!(r#"{{"sku":"p-{number:010}","price":{price}.99,"stock":true}}"#)
        };
        format!(r#""listed":[{}],"#, Vec::from_iter(self.listed.iter().map(product)).join(","))
    }
}
