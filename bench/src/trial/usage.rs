//! What a process has used, read from Linux's `/proc`.

use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result};

/// The unit of CPU time in `/proc`, whatever the kernel's own tick rate.
const TICKS_PER_SECOND: f64 = 100.0;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(10);

/// The resources that a process has used since it started.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// User and system time, over all threads and the children it has reaped.
    pub cpu_seconds: f64,
    /// The most memory it has had resident.
    pub peak_bytes: u64,
}

impl Usage {
    /// What two processes have used between them.
    pub fn plus(self, other: Self) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds + other.cpu_seconds,
            peak_bytes: self.peak_bytes + other.peak_bytes,
        }
    }

    /// The peak, in millions of bytes.
    pub fn peak_megabytes(self) -> f64 {
        self.peak_bytes as f64 / 1e6
    }

    /// The usage of a running process.
    pub fn so_far(pid: u32) -> Result<Self> {
        let peak_bytes = peak_bytes(pid).with_context(|| format!("process {pid} has ended"))?;
        Ok(Self { cpu_seconds: cpu_seconds(pid)?, peak_bytes })
    }

    /// Watches a child until it exits. The caller must not reap it before then.
    ///
    /// `getrusage` will not do: it charges a child with the memory of the parent that forked it.
    pub fn at_exit(pid: u32) -> Result<Self> {
        let mut last_peak = 0;
        while let Some(peak) = peak_bytes(pid) {
            last_peak = peak;
            thread::sleep(SAMPLE_INTERVAL);
        }
        Ok(Self { cpu_seconds: cpu_seconds(pid)?, peak_bytes: last_peak })
    }
}

/// `None` once the process has exited.
fn peak_bytes(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = value.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

/// Stays readable after the process has exited, until it is reaped.
fn cpu_seconds(pid: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))
        .context("the benchmark needs Linux's /proc")?;
    // The name, in brackets, may hold spaces. The four times are 12th to 15th after it.
    let (_, fields) = stat.rsplit_once(')').context("no process name in /proc")?;
    let ticks = fields.split_whitespace().skip(11).take(4).map(str::parse::<f64>);
    Ok(ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
}
