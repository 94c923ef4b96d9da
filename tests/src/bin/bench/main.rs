//! The benchmarks: `cargo run -p spirv-link-tests --bin bench -- CORPUS [NAME...]`.
//!
//! CORPUS is the `shaders` folder of the repository SaschaWillems/Vulkan.

use std::path::Path;
use std::process::ExitCode;

use spirv_link_tests::bench;

/// A name, and what runs on the corpus folder.
type Benchmark = (&'static str, fn(&Path));

const BENCHMARKS: &[Benchmark] = &[
    // One line for each benchmark.
];

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let corpus = words.next().unwrap_or_default();
    if corpus == bench::PROBE {
        bench::probe(words);
        return ExitCode::SUCCESS;
    }
    let chosen: Vec<_> = words.collect();
    let names: Vec<&str> = BENCHMARKS.iter().map(|&(name, _)| name).collect();
    let known = |word: &std::ffi::OsString| names.iter().any(|name| word == name);
    if !Path::new(&corpus).is_dir() || !chosen.iter().all(known) {
        eprintln!("usage: bench CORPUS [{}]...", names.join(" | "));
        return ExitCode::from(2);
    }
    for (name, run) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("{name}");
            run(Path::new(&corpus));
        }
    }
    ExitCode::SUCCESS
}
