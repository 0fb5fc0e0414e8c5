//! A contender's process, from its start to what it prints.

use std::io::Read;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

use super::Usage;

/// A running program, killed on drop.
pub struct Process(Child);

/// A program that has ended well.
pub struct Exit<T> {
    /// The JSON that it printed.
    pub output: T,
    pub usage: Usage,
    pub at: Instant,
}

impl Process {
    /// Starts the program, with pipes for its input and output.
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        child.map(Self).with_context(|| format!("cannot run {}", command.get_program().display()))
    }

    /// Its standard input, which ends when this is dropped.
    pub fn take_input(&mut self) -> ChildStdin {
        self.0.stdin.take().expect("the input is taken once")
    }

    /// Waits for it to end.
    pub fn finish<T: DeserializeOwned>(mut self) -> Result<Exit<T>> {
        let pid = self.0.id();
        let watcher = thread::spawn(move || Usage::at_exit(pid));
        let mut json = Vec::new();
        self.0.stdout.take().expect("the output is a pipe").read_to_end(&mut json)?;
        let at = Instant::now();
        let usage = watcher.join().expect("the watcher does not panic")?;
        let status = self.0.wait()?;
        ensure!(status.success(), "it ended with {status}");
        let output = serde_json::from_slice(&json).context("cannot read what it printed")?;
        Ok(Exit { output, usage, at })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
