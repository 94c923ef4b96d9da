//! Keeps a cache folder under its size cap.

use std::fs;
use std::path::Path;

use super::Digest;
use crate::base::{Diagnostic, Result, Sort};
use crate::host::files;

pub(crate) const DEFAULT_SIZE: u64 = 512 << 20;

/// Reads a number of bytes, with an optional `K`, `M`, `G` or `T` in powers of 1024.
pub(crate) fn parse_size(text: &str) -> Result<u64> {
    let upper = text.trim().to_ascii_uppercase();
    let digits = upper.trim_end_matches(char::is_alphabetic);
    let shift = match &upper[digits.len()..] {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        "T" | "TB" | "TIB" => Some(40),
        _ => None,
    };
    match (digits.trim().parse::<f64>(), shift) {
        (Ok(number), Some(shift)) if number >= 0.0 => Ok((number * (1u64 << shift) as f64) as u64),
        _ => {
            let fault = Diagnostic::config(format!("`{text}` is no cache size"));
            Err(fault.help("write it as `500M` or `2G`").into())
        }
    }
}

/// Removes the least recently used entries until the rest fit in `size`, and counts them.
///
/// Only files that are named as keys are entries: whatever else is there is not ours.
pub(super) fn trim(folder: &Path, size: u64) -> usize {
    let mut entries = Vec::new();
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        if Digest::from_hex(file.file_name().as_encoded_bytes()).is_err() {
            files::remove_if_abandoned(&file);
        } else if let Ok(found) = file.metadata()
            && let (true, Ok(used)) = (found.is_file(), found.modified())
        {
            entries.push((used, found.len(), file.file_name()));
        }
    }
    let mut total: u64 = entries.iter().map(|&(_, length, _)| length).sum();
    if total <= size {
        return 0;
    }
    entries.order();
    let mut evicted = 0;
    for (_, length, name) in entries {
        if total <= size {
            break;
        }
        // Another build may have been first, which frees the space just the same.
        evicted += usize::from(fs::remove_file(folder.join(name)).is_ok());
        total -= length;
    }
    evicted
}
