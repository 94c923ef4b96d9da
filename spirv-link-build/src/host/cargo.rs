//! Talks to Cargo from a build script.

use std::env;
use std::path::PathBuf;

use crate::base::Error;

/// `OUT_DIR` alone does not tell, since `cargo run` and `cargo test` set it too.
pub(crate) fn in_build_script() -> bool {
    let set = |name| env::var_os(name).is_some();
    set("OUT_DIR") && set("TARGET") && set("HOST")
}

pub(crate) fn package_folder() -> Option<PathBuf> {
    let folder = env::var_os("CARGO_MANIFEST_DIR");
    folder.filter(|_| in_build_script()).map(PathBuf::from)
}

/// Whether the build script's package is compiled for WebAssembly, where it cannot start a process.
pub(crate) fn builds_for_web() -> bool {
    env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|it| it.contains("wasm"))
}

/// Every line has the prefix, so that no text from a shader can pass for a directive.
fn print_lines(directive: &str, text: &str) {
    for line in text.split(['\n', '\r']).filter(|line| !line.is_empty()) {
        println!("cargo::{directive}={line}");
    }
}

pub(crate) fn warn(text: &str) {
    print_lines("warning", text);
}

/// Reports `error` and ends the process.
pub(crate) fn fail(error: &Error) -> ! {
    if !in_build_script() {
        eprintln!("{error}");
        std::process::exit(1);
    }
    for diagnostic in error.diagnostics() {
        print_lines("error", &diagnostic.to_string());
    }
    // Cargo fails the build for the directive. Any other status makes it dump our output as well.
    std::process::exit(0)
}
