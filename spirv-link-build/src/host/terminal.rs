//! The standard streams.

use std::io::{self, IsTerminal, Write};
#[cfg(feature = "cli")]
use std::{io::Read, path::Path};

#[cfg(feature = "cli")]
use crate::base::Diagnostic;

/// Writes to standard error in one piece, without the panic of `eprint!` when that is closed.
pub(crate) fn say(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether a line on standard error can be drawn over.
pub(crate) fn can_redraw() -> bool {
    io::stderr().is_terminal() && super::program::variable("TERM").is_none_or(|it| it != "dumb")
}

/// Writes to standard output. A reader that stops early, as `head` does, is no failure.
#[cfg(feature = "cli")]
pub(crate) fn print(bytes: &[u8]) -> Result<(), Diagnostic> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write", Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Replaces `bytes` with a file, or with standard input for `-`.
#[cfg(feature = "cli")]
pub(crate) fn read_input_into(path: &Path, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
    // No module is larger, and a device such as /dev/zero has no end.
    const LIMIT: u64 = 1 << 30;
    bytes.clear();
    let read = if path == Path::new("-") {
        io::stdin().take(LIMIT).read_to_end(bytes)
    } else {
        std::fs::File::open(path).and_then(|file| file.take(LIMIT).read_to_end(bytes))
    };
    let cause = match read {
        Ok(length) if (length as u64) < LIMIT => return Ok(()),
        Ok(_) => io::Error::other("it reaches the limit of 1 GiB"),
        Err(cause) => cause,
    };
    Err(Diagnostic::io("read", path, cause))
}
