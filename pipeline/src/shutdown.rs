//! A clean stop on SIGTERM, SIGINT or SIGHUP.

use std::time::Duration;

use anyhow::{Result, bail};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Well within the 30 s that Kubernetes and systemd allow at least.
const GRACE: Duration = Duration::from_secs(20);

/// Runs `command`, and sets its token at the first signal. A second signal, or the end of the
/// grace period, drops it where it stands, which is safe.
pub async fn until_signal<T>(
    command: impl AsyncFnOnce(CancellationToken) -> Result<T>,
) -> Result<T> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut next_signal = async || {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
    };
    let stop = CancellationToken::new();
    let give_up = async {
        next_signal().await;
        stop.cancel();
        _ = tokio::time::timeout(GRACE, next_signal()).await;
    };
    tokio::select! {
        outcome = command(stop.clone()) => outcome,
        () = give_up => bail!("stopped before Redis had taken everything; the next run does the rest"),
    }
}
