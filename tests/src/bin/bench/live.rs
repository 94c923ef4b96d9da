//! The time from a save in the example to its new code, beside `cargo build` after the same edit.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use spirv_link_tests::bench::{Goal, print_ratio};
use spirv_link_tests::project::{Project, checkout, copy_tree};
use spirv_link_tests::{cargo, tools};

/// Prints a line whenever it has new code.
const LISTENER: &str = r#"mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }
fn main() {
    let watcher = shaders::live::Watcher::start();
    watcher.wait(std::time::Duration::from_secs(60));
    println!("ready");
    while !watcher.wait(std::time::Duration::from_secs(60)).changed.is_empty() { println!("reloaded"); }
}"#;

/// Each file, with a number in it that the edits extend.
const EDITS: [(&str, &str); 2] = [("sky.wesl", ", 1.0"), ("lib/atmosphere.wesl", "0.035")];

pub fn run(_: &Path) {
    let project = Project::new(&[]);
    copy_tree(
        &checkout().join("example-app"),
        &project.path("example-app"),
    );
    copy_tree(&checkout().join("shaders"), &project.path("shaders"));
    project.write("example-app/src/bin/listener.rs", LISTENER);
    for file in ["Cargo.lock", "Cargo.toml"] {
        project.write(file, project.read(checkout().join(file)));
    }
    project.edit(
        "Cargo.toml",
        r#", "spirv-link-build", "tests", "tests/apps""#,
        "",
    );
    project.edit(
        "example-app/Cargo.toml",
        r#"path = "../spirv-link-build""#,
        &cargo::product_by_path(),
    );
    project.edit(
        "example-app/noise-shaders/Cargo.toml",
        r#"path = "../../spirv-link-build""#,
        &cargo::product_by_path(),
    );
    let cargo = |verb, program| {
        let mut command = cargo::command(
            &project.dir(),
            &[verb, "--quiet", "--features", "window", "--bin", program],
        );
        command
            .env_remove("CARGO_INCREMENTAL")
            .env("CARGO_TARGET_DIR", checkout().join("target"));
        command
    };
    for (file, number) in EDITS {
        // Returns the median time from an edit until `wait` returns.
        let time = |wait: &mut dyn FnMut()| {
            let mut times = Vec::from_iter((0..11).map(|_| {
                std::thread::sleep(Duration::from_millis(500));
                // The digits are random, so that the cache of an earlier run does not have the result.
                let longer = format!("{number}{}", fastrand::u16(..));
                let started = Instant::now();
                project.edit(&format!("shaders/{file}"), number, &longer);
                wait();
                started.elapsed().as_secs_f64()
            }));
            times.sort_by(f64::total_cmp);
            times[times.len() / 2]
        };
        let mut build = || drop(tools::run(&mut cargo("build", "example-app")).ok());
        build();
        let building = time(&mut build);
        let mut listener = cargo("run", "listener")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(listener.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        let reloading = time(&mut || drop(lines.next().unwrap().unwrap()));
        listener.kill().and_then(|()| listener.wait()).unwrap();
        println!(
            "  {file}: reload {:.0} ms, cargo build {:.0} ms",
            reloading * 1e3,
            building * 1e3
        );
        print_ratio(
            "share of cargo build's wall time",
            reloading / building,
            Goal::AtMost(0.1),
        );
    }
}
