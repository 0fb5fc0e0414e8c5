//! hotsieve from the outside, against real Redis and real Apache Kafka.

mod demo;
mod docs;
mod program;
mod run;
mod simulation;
