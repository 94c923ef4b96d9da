//! A temporary folder of files in which our command runs.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tools::{self, Ran};

/// The root of the repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Our command, which Cargo builds along with the tests.
pub fn cli() -> PathBuf {
    if cfg!(feature = "wine") {
        return std::env::var_os("TESTED_COMMAND")
            .expect("tests/windows.sh sets TESTED_COMMAND")
            .into();
    }
    let name = format!("spirv-link-cli{}", std::env::consts::EXE_SUFFIX);
    let own = std::env::current_exe().unwrap();
    let mut candidates = own.ancestors().skip(1).map(|folder| folder.join(&name));
    candidates
        .find(|path| path.is_file())
        .expect("run `cargo build -p spirv-link-tests --bin spirv-link-cli` first")
}

/// Copies a folder and all below it, apart from `target` and `.git`. The copies are writable.
pub fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if name == "target" || name == ".git" {
            continue;
        } else if from.is_dir() {
            copy_tree(&from, &to);
        } else {
            fs::write(to, fs::read(from).unwrap()).unwrap();
        }
    }
}

/// A project in a temporary folder. Its outputs go to a folder beside it.
pub struct Project {
    folder: tempfile::TempDir,
}

impl Project {
    /// A project of these files, each a path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Self { folder };
        fs::create_dir(project.dir()).unwrap();
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A copy of `folder`.
    pub fn copy_of(folder: &Path) -> Self {
        let project = Self::new(&[]);
        copy_tree(folder, &project.dir());
        project
    }

    pub fn dir(&self) -> PathBuf {
        self.beside("project")
    }

    /// Where [`Self::build`] writes.
    pub fn out_dir(&self) -> PathBuf {
        self.beside("out")
    }

    /// A path outside the project that is removed with it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.dir().join(path)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Replaces `old` with `new` in a text file, which must hold it.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = String::from_utf8(self.read(path)).unwrap();
        assert!(text.contains(old), "no {old:?} in {path}");
        self.write(path, text.replace(old, new));
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(path);
        match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) => panic!("cannot read {}: {cause}", path.display()),
        }
    }

    /// Our command in the project's folder, without the developer's own cache settings.
    pub fn command(&self, args: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(cli());
        command.current_dir(self.dir()).args(args);
        for name in ["CACHE_DIR", "CACHE_SIZE", "LOG"] {
            command.env_remove(format!("SPIRV_LINK_{name}"));
        }
        command
    }

    /// Runs our command in the project's folder.
    pub fn run(&self, args: &[&str]) -> Ran {
        tools::run(&mut self.command(args))
    }

    /// `build --out-dir`, for a test to add to.
    pub fn build_command(&self) -> Command {
        let mut command = self.command(&["build", "--out-dir"]);
        command.arg(self.out_dir());
        command
    }

    pub fn build(&self) -> Ran {
        tools::run(&mut self.build_command())
    }

    /// Builds, which must succeed, and gives the [`Self::work`].
    #[track_caller]
    pub fn rebuild(&self) -> (u64, u64) {
        self.build().ok();
        self.work()
    }

    /// The names of the last build's outputs, as `report.json` and the output folder agree on.
    #[track_caller]
    pub fn output_names(&self) -> Vec<String> {
        let report = self.report();
        let names: Vec<String> = report["outputs"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect();
        let mut expected = vec![String::from("shaders.rs")];
        for name in &names {
            let forms = &report["outputs"][name]["forms"];
            expected.extend((forms["spirv"] != false).then(|| format!("{name}.spv")));
            expected.extend((forms["wgsl"] == true).then(|| format!("{name}.wgsl")));
        }
        expected.sort();
        assert_eq!(
            Vec::from_iter(outputs_in(&self.out_dir()).into_keys()),
            expected
        );
        names
    }

    /// Asserts that the output folder holds what a build with no cache makes of the project.
    #[track_caller]
    pub fn assert_as_if_clean(&self) {
        let clean = Self::copy_of(&self.dir());
        clean.build().ok();
        let same = outputs_in(&self.out_dir()) == outputs_in(&clean.out_dir());
        assert!(same, "the outputs differ from those of a clean build");
        assert_eq!(self.report()["outputs"], clean.report()["outputs"]);
    }

    /// Writes an executable shell script.
    #[cfg(unix)]
    pub fn write_script(&self, path: &str, body: &str) {
        // A file that this process has open for writing cannot be run by its other threads.
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"mkdir -p "${0%/*}" && cat > "$0" && chmod +x "$0""#]);
        let text = format!("#!/bin/sh\n{body}\n");
        tools::run_with_input(shell.arg(self.path(path)), text.as_bytes()).ok();
    }

    /// The module of the built output `name`.
    #[track_caller]
    pub fn output(&self, name: &str) -> Vec<u8> {
        self.read(self.out_dir().join(format!("{name}.spv")))
    }

    /// The WGSL of the built output `name`.
    #[track_caller]
    pub fn wgsl(&self, name: &str) -> String {
        String::from_utf8(self.read(self.out_dir().join(format!("{name}.wgsl")))).unwrap()
    }

    /// The last build's `report.json`.
    #[track_caller]
    pub fn report(&self) -> serde_json::Value {
        serde_json::from_slice(&self.read(self.out_dir().join("report.json"))).unwrap()
    }

    /// How many sources the last build compiled, and how many outputs it linked.
    #[track_caller]
    pub fn work(&self) -> (u64, u64) {
        let stats = &self.report()["stats"];
        let count = |name: &str| stats[name].as_u64().unwrap();
        (count("compiled"), count("linked"))
    }
}

/// The name and contents of each module and of `shaders.rs` in an output folder.
pub fn outputs_in(folder: &Path) -> std::collections::BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names = names
        .filter(|name| name.ends_with(".spv") || name.ends_with(".wgsl") || name == "shaders.rs");
    let read = |name: String| (name.clone(), fs::read(folder.join(name)).unwrap());
    names.map(read).collect()
}
