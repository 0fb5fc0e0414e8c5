//! A Redis server that lives as long as the demo.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

const PROGRAMS: &[&str] = &["redis-server", "valkey-server"];
const SOCKET: &str = "redis.sock";
const LOG: &str = "redis.log";
const START_TIMEOUT: Duration = Duration::from_secs(10);

/// A socket's path holds 103 bytes on macOS, and this leaves room for the names below the parent.
const MAX_PARENT_BYTES: usize = 70;

/// A Redis that saves nothing and that only this user can reach. Dropping it removes it.
pub struct PrivateRedis {
    server: Child,
    directory: TempDir,
}

impl PrivateRedis {
    /// Starts `redis-server` or `valkey-server` from `PATH`, and waits until it answers.
    pub fn start() -> Result<Self> {
        let parent = socket_parent(std::env::temp_dir());
        let directory = tempfile::Builder::new()
            .prefix("hotsieve-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(&parent)
            .with_context(|| format!("cannot write in {}. Set TMPDIR.", parent.display()))?;
        let mut redis = Self { server: spawn(PROGRAMS, directory.path())?, directory };
        redis.wait_until_ready()?;
        Ok(redis)
    }

    /// The `redis+unix://` URL of the server.
    pub fn url(&self) -> String {
        format!("redis+unix://{}", self.directory.path().join(SOCKET).display())
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let deadline = Instant::now() + START_TIMEOUT;
        while !self.ping().unwrap_or(false) {
            ensure!(
                self.server.try_wait()?.is_none() && Instant::now() < deadline,
                "the demo's Redis did not start. It said:\n{}",
                fs::read_to_string(self.directory.path().join(LOG)).unwrap_or_default()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    fn ping(&self) -> io::Result<bool> {
        let mut socket = UnixStream::connect(self.directory.path().join(SOCKET))?;
        socket.set_read_timeout(Some(START_TIMEOUT))?;
        socket.write_all(b"PING\r\n")?;
        let mut reply = [0; 5];
        socket.read_exact(&mut reply)?;
        Ok(&reply == b"+PONG")
    }
}

impl Drop for PrivateRedis {
    fn drop(&mut self) {
        // These fail only if the server has already gone.
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

/// `preferred`, unless a socket below it would have too long a path, or one unfit for a URL.
fn socket_parent(preferred: PathBuf) -> PathBuf {
    let bytes = preferred.as_os_str().as_encoded_bytes();
    let plain = bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(byte));
    let usable = plain && preferred.is_absolute() && bytes.len() <= MAX_PARENT_BYTES;
    if usable { preferred } else { "/tmp".into() }
}

/// Starts the first of `programs` that is installed.
fn spawn(programs: &[&str], directory: &Path) -> Result<Child> {
    let log = File::create(directory.join(LOG))?;
    for program in programs {
        let started = Command::new(program)
            .args(["--port", "0", "--save", "", "--appendonly", "no", "--unixsocket"])
            .arg(directory.join(SOCKET))
            .current_dir(directory)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            // Ctrl-C must reach only hotsieve, which needs Redis to stop cleanly.
            .process_group(0)
            .spawn();
        match started {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            started => return started.with_context(|| format!("cannot run {program}")),
        }
    }
    bail!(
        "the demo needs redis-server or valkey-server on PATH. Install one with \
         `apt install redis-server`, `dnf install valkey` or `brew install redis`."
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_at_its_url_and_leaves_nothing_behind() {
        let server = PrivateRedis::start().unwrap();
        let directory = server.directory.path().to_owned();
        let mut connection = redis::Client::open(server.url()).unwrap().get_connection().unwrap();
        assert!(redis::cmd("PING").exec(&mut connection).is_ok());
        drop(server);
        assert!(redis::cmd("PING").exec(&mut connection).is_err());
        assert!(!directory.exists());
    }

    #[test]
    fn says_what_to_install_when_there_is_no_server() {
        let directory = tempfile::tempdir().unwrap();
        let error = spawn(&["hotsieve-no-such-server"], directory.path()).unwrap_err();
        assert!(error.to_string().contains("apt install redis-server"));
    }

    #[test]
    fn avoids_a_directory_that_cannot_hold_a_socket() {
        assert_eq!(socket_parent("/var/tmp".into()), Path::new("/var/tmp"));
        for unfit in ["/long".repeat(20), "/a#b".into(), "relative".into()] {
            assert_eq!(socket_parent(unfit.into()), Path::new("/tmp"));
        }
    }
}
