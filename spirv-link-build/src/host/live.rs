//! Lets an application start this process again as its watcher, and talks to that application.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;

use super::program::variable;
use crate::base::Sort;

/// The application sets this to the output folder whose build is to be watched.
const VARIABLE: &str = "SPIRV_LINK_LIVE";

/// This starts each message, since a build script prints other lines too.
const MARKER: &str = "@spirv-link-live";

/// Only these variables are kept, so that no secret of the build's environment reaches the application.
const KEPT: &str = "CARGO CARGO_HOME DEBUG DXC GLSLANG HOST LD_LIBRARY_PATH NUM_JOBS OPT_LEVEL OUT_DIR PATH PROFILE \
    RUSTC SLANGC SPIRV_OPT TARGET VULKAN_SDK";
const KEPT_PREFIXES: &str =
    "CARGO_CFG_ CARGO_FEATURE_ CARGO_MANIFEST_ CARGO_PKG_ DEP_ SPIRV_LINK_CACHE_";

pub(crate) fn is_asked_to_watch(out_dir: &Path) -> bool {
    variable(VARIABLE).is_some_and(|it| it == out_dir)
}

/// The messages that tell an application how to start this process again, to watch for `out_dir`.
pub(crate) fn launch_messages(out_dir: &Path) -> io::Result<Vec<u8>> {
    let is_kept = |name: &OsString| {
        let name = name.to_string_lossy();
        KEPT.split(' ').any(|it| name.eq_ignore_ascii_case(it))
            || KEPT_PREFIXES.split(' ').any(|it| name.starts_with(it))
    };
    let mut variables = Vec::from_iter(std::env::vars_os().filter(|it| is_kept(&it.0)));
    variables.order();
    variables.push((VARIABLE.into(), out_dir.into()));
    let mut messages = message(
        "program",
        &[
            bytes(std::env::current_exe()?.as_os_str()),
            bytes(std::env::current_dir()?.as_os_str()),
        ],
    );
    messages.extend(
        std::env::args_os()
            .skip(1)
            .flat_map(|it| message("argument", &[bytes(&it)])),
    );
    messages.extend(
        variables
            .iter()
            .flat_map(|(name, value)| message("variable", &[bytes(name), bytes(value)])),
    );
    Ok(messages)
}

fn bytes(text: &std::ffi::OsStr) -> &[u8] {
    text.as_encoded_bytes()
}

/// A message is a line with its kind and the length of each part, and then the parts.
pub(crate) fn message(kind: &str, parts: &[&[u8]]) -> Vec<u8> {
    let lengths = String::from_iter(parts.iter().map(|it| format!(" {}", it.len())));
    [
        format!("\n{MARKER} {kind}{lengths}\n").as_bytes(),
        &parts.concat(),
    ]
    .concat()
}

pub(crate) fn send(kind: &str, parts: &[&[u8]]) {
    let mut out = io::stdout().lock();
    if out
        .write_all(&message(kind, parts))
        .and_then(|()| out.flush())
        .is_err()
    {
        std::process::exit(0);
    }
}

/// Reads the one record that the application sends. This process ends when the application closes the pipe.
pub(crate) fn receive_and_exit_with_parent() -> Vec<u8> {
    let (mut length, mut record) = ([0; 8], Vec::new());
    if io::stdin().read_exact(&mut length).is_ok() {
        let _ = io::stdin()
            .take(u64::from_le_bytes(length))
            .read_to_end(&mut record);
    }
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0)
    });
    record
}

pub(crate) fn finish() -> ! {
    send("done", &[]);
    std::process::exit(0)
}
