//! The command's input and output, through files and the standard streams.

use std::path::Path;

use super::command::Outcome;
use crate::base::Diagnostic;
use crate::host::{files, terminal};

pub(super) fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    Ok(terminal::print(bytes.as_ref())?)
}

pub(super) fn say(line: impl std::fmt::Display) {
    terminal::say(&format!("{line}\n"));
}

pub(super) fn warn(warnings: &[Diagnostic]) {
    for warning in warnings {
        say(format_args!("warning: {warning}"));
    }
}

/// Reads a file, or standard input for `-`.
pub(super) fn read_input(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    terminal::read_input_into(path, &mut bytes)?;
    Ok(bytes)
}

/// Replaces a file atomically, or writes to standard output for `-`.
///
/// The file is written even if it is unchanged, since `make` judges by its time.
pub(super) fn write_output(path: &Path, bytes: &[u8]) -> Outcome {
    if path == Path::new("-") {
        print(bytes)
    } else {
        Ok(files::write(path, bytes)?)
    }
}
