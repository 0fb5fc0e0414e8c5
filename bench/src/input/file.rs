//! A workload in a file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::workload::{Event, Workload};

/// How a file's events are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    JsonLines,
    Csv,
}

impl Format {
    /// Writes the workload to a file, one event a line.
    pub fn write(self, workload: &Workload, path: &Path) -> Result<()> {
        eprintln!("Writing {} events to a file", workload.events);
        File::create(path)
            .and_then(|file| self.write_lines(workload, BufWriter::new(file)))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn write_lines(self, workload: &Workload, mut file: impl Write) -> io::Result<()> {
        let line = match self {
            Self::JsonLines => Event::json,
            Self::Csv => {
                writeln!(file, "{}", Event::CSV_HEADER)?;
                Event::csv
            }
        };
        for record in workload.records() {
            writeln!(file, "{}", line(&record.event))?;
        }
        file.flush()
    }
}
