//! A crate outside the checkout, built by a real Cargo.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, checkout, cli};
use crate::tools::{self, Ran};

/// The usual build script.
pub const BUILD_RS: &str = "fn main() { spirv_link_build::build(); }";

/// Writes the output `main` to standard output, as the program embeds it.
pub const MAIN_RS: &str = r#"#![forbid(unsafe_code)]
#![deny(warnings)]
mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }
fn main() { std::io::Write::write_all(&mut std::io::stdout(), shaders::main::bytes()).unwrap(); }
"#;

/// How a `Cargo.toml` depends on the product in this checkout.
pub fn product_by_path() -> String {
    format!("path = {:?}", checkout().join("spirv-link-build"))
}

/// The target folder that all such crates share, so that dependencies are compiled once.
pub fn target_dir() -> PathBuf {
    cli().ancestors().nth(2).unwrap().join("tmp/crates")
}

/// Cargo in `folder`, unaware of the Cargo that runs the tests.
pub fn command(folder: &Path, args: &[&str]) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder).args(args);
    cargo.env("CARGO_TARGET_DIR", target_dir());
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo.env("CARGO_INCREMENTAL", "0");
    cargo.env("CARGO_TERM_COLOR", "never");
    for name in ["CARGO_MAKEFLAGS", "SPIRV_LINK_CACHE_DIR", "SPIRV_LINK_LOG"] {
        cargo.env_remove(name);
    }
    cargo
}

/// The start of a `Cargo.toml`, to which keys of `[package]` and further tables can be added.
pub fn package(name: &str) -> String {
    format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n")
}

/// Makes `folder` a git repository with one commit, and gives its URL.
pub fn commit(folder: &Path) -> String {
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.current_dir(folder)
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        tools::run(git.args(args)).ok();
    };
    git(&["init", "-q"]);
    git(&["add", "-A"]);
    git(&["commit", "-qm", "Add the files"]);
    format!("file://{}", folder.display())
}

/// A program whose build script uses the product.
pub struct App {
    project: Project,
    name: String,
}

impl App {
    /// `name` must be the test's own. `product` is the inside of the dependency's inline table.
    pub fn new(name: &str, product: &str, dependencies: &str) -> Self {
        let manifest = format!(
            "{}[workspace]\n[build-dependencies]\nspirv-link-build = {{ {product} }}\n\
             [dependencies]\n{dependencies}\n",
            package(name)
        );
        let files = [
            ("Cargo.toml", &*manifest),
            ("build.rs", BUILD_RS),
            ("src/main.rs", MAIN_RS),
        ];
        let project = Project::new(&files);
        // The versions that the checkout has already downloaded.
        project.write("Cargo.lock", project.read(checkout().join("Cargo.lock")));
        let name = name.into();
        Self { project, name }
    }

    pub fn cargo(&self, args: &[&str]) -> Ran {
        tools::run(&mut command(&self.dir(), args))
    }

    /// Runs `cargo build`, and says whether that ran the build script.
    #[track_caller]
    pub fn reruns(&self) -> bool {
        let log = self.cargo(&["build", "-v"]).ok().stderr;
        let script = format!("/build/{}-", self.name);
        let mut runs = log
            .lines()
            .filter(|line| line.ends_with("build-script-build`"));
        runs.any(|line| line.contains(&script))
    }

    /// The module that the program embeds as `main`.
    #[track_caller]
    pub fn embedded(&self, flags: &[&str]) -> Vec<u8> {
        self.cargo(&[&["run"], flags].concat()).ok().stdout
    }

    /// The build script's `OUT_DIR`.
    #[track_caller]
    pub fn cargo_out_dir(&self) -> PathBuf {
        let messages = self.cargo(&["build", "--message-format=json"]).ok().text();
        let folders = messages.lines().filter_map(|line| {
            let message: serde_json::Value = serde_json::from_str(line).unwrap();
            message["out_dir"].as_str().map(PathBuf::from)
        });
        folders
            .into_iter()
            .find(|folder| folder.join("report.json").exists())
            .unwrap()
    }
}

impl Deref for App {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Drop for App {
    /// Each run has a new path, so nothing that was built for it can be used again.
    fn drop(&mut self) {
        self.cargo(&["clean", "--offline", "-p", &self.name]);
    }
}
