//! Waiting on a condition.

use std::thread;
use std::time::{Duration, Instant};

/// Long enough for a JVM to start on a busy machine. Only a failing test waits it out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Polls `condition` until it holds, and panics, naming `what`, if that takes over 90 seconds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up after {PATIENCE:?} waiting until {what}");
        thread::sleep(POLL_INTERVAL);
    }
}
