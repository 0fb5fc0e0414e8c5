//! A server process and its directory, neither of which outlives the test.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::wait_until;

/// How often a server may lose the race for a free port.
const PORT_ATTEMPTS: usize = 5;

/// Reads process ids until its input closes, then kills the last one and removes the directory.
///
/// The kernel closes the pipe however the test ends, so this also cleans up where no destructor
/// runs: for a server held in a `static`, and for a test that is killed.
const JANITOR: &str = r#"
    while read -r line; do pid=$line; done
    if [ -n "$pid" ]; then kill -9 "$pid"; fi
    rm -rf "$1" || { sleep 1; rm -rf "$1"; }
"#;

/// The server stopped because another process holds its port.
#[derive(Debug)]
pub(crate) struct PortTaken;

/// Repeats `start`, which picks its ports anew each time, until it gets them.
pub(crate) fn on_free_ports<T>(mut start: impl FnMut() -> Result<T, PortTaken>) -> T {
    (0..PORT_ATTEMPTS).find_map(|_| start().ok()).expect("every free port was taken first")
}

/// A temporary directory in which at most one process runs at a time.
pub(crate) struct Server {
    dir: PathBuf,
    process: Option<Child>,
    janitor: Child,
}

impl Server {
    /// Makes the directory. Nothing runs in it yet.
    pub(crate) fn new() -> Self {
        let dir =
            tempfile::TempDir::with_prefix("hotsieve-test-").expect("make a directory").keep();
        let janitor = Command::new("sh")
            .args(["-c", JANITOR, "janitor"])
            .arg(&dir)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // A group of its own, or Ctrl-C would end it along with the test.
            .process_group(0)
            .spawn()
            .expect("run sh");
        Self { dir, process: None, janitor }
    }

    /// Replaces the process with `command`, and waits until that prints `ready`.
    ///
    /// Its own output is the sign, since an answer on its port might come from another server.
    pub(crate) fn launch(&mut self, mut command: Command, ready: &str) -> Result<(), PortTaken> {
        self.kill();
        let name = command.get_program().display().to_string();
        let log_path = self.dir.join("server.log");
        let log = File::create(&log_path).expect("create the server's log");
        let process = command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .stdout(log.try_clone().expect("share the server's log"))
            .stderr(log)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {name}: {error}. ./dev test installs it."));
        self.tell_janitor(&process.id().to_string());
        let process = self.process.insert(process);

        let mut output = String::new();
        wait_until(&format!("{name} is ready"), || {
            let exited = process.try_wait().expect("poll the server").is_some();
            output = fs::read_to_string(&log_path).unwrap_or_default();
            exited || output.contains(ready)
        });
        if output.contains(ready) {
            return Ok(());
        }
        self.kill();
        assert!(output.contains("in use"), "{name} did not start:\n{output}");
        Err(PortTaken)
    }

    /// Ends the process, if there is one, with `SIGKILL`.
    pub(crate) fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            // Once the process is reaped, its id may be given to another.
            self.tell_janitor("");
            process.kill().and_then(|()| process.wait()).expect("kill the server");
        }
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.as_ref().expect("the server was killed").id()
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    fn tell_janitor(&mut self, pid: &str) {
        let pipe = self.janitor.stdin.as_mut().expect("the janitor's input is a pipe");
        writeln!(pipe, "{pid}").expect("write to the janitor");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        // Waiting closes the janitor's input, which sets it to work.
        self.janitor.wait().expect("wait for the janitor");
    }
}
