//! The entry points for a build script.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::{DebugInfo, Diagnostic, Error, Result, Target};
use crate::compile::{self, Define};
use crate::driver::build;
use crate::driver::report::Report;
use crate::driver::setup::{Purpose, Setup};
use crate::emit::report;
use crate::host::program::variable;
use crate::host::trace::TRACE;
use crate::host::{
    Console, Jobs, Observations, OutDir, WatchList, cache, cargo, depfile, paths, rerun,
};
use crate::module::Module;
use crate::project::{Overrides, manifest};
use crate::steps::Pass;

const LOG: &str = "SPIRV_LINK_LOG";

/// Cargo sets it for a build script.
const PROFILE: &str = "PROFILE";

/// Builds the package's shaders into `OUT_DIR`. This is the whole of most build scripts:
///
/// ```no_run
/// spirv_link_build::build();
/// ```
///
/// Errors are reported to Cargo, and end the build script. [`Builder`] gives more control.
pub fn build() {
    Builder::new().build();
}

/// Compiles and links shaders, and writes `NAME.spv`, `shaders.rs` and `report.json`.
///
/// ```no_run
/// use spirv_link_build::{Builder, Target};
///
/// let report = Builder::new().target(Target::Wgpu).define("MAX_LIGHTS", 8).run()?;
/// println!("linked {} of {} outputs", report.stats.linked, report.outputs.len());
/// # Ok::<(), spirv_link_build::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is built until `run` or `build`"]
pub struct Builder {
    manifest: Option<PathBuf>,
    out_dir: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    cache_size: Option<u64>,
    depfile: Option<PathBuf>,
    jobs: Option<usize>,
    pub(crate) overrides: Overrides,
    passes: Vec<Pass>,
    /// Whether this is the command's own process, with a terminal and perhaps Make's jobserver.
    pub(crate) is_command: bool,
}

impl Builder {
    /// A build of the package whose build script is running, or else of the current folder.
    pub fn new() -> Self {
        Self::default()
    }

    /// The manifest, which must then exist; or a project's folder, which need not have one.
    pub fn manifest(mut self, path: impl Into<PathBuf>) -> Self {
        self.manifest = Some(path.into());
        self
    }

    /// Where to write. The default is `OUT_DIR` in a build script, and `target/shaders` elsewhere.
    ///
    /// Two projects need two folders, since a build removes the outputs that it no longer makes.
    pub fn out_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.out_dir = Some(path.into());
        self
    }

    /// A cache to share with other builds. The default is `SPIRV_LINK_CACHE_DIR`, and without that
    /// a cache in the output folder.
    pub fn cache_dir(mut self, path: impl Into<PathBuf>) -> Self {
        self.cache_dir = Some(path.into());
        self
    }

    /// The most bytes that the cache keeps. The default is `SPIRV_LINK_CACHE_SIZE`, or 512 MiB.
    pub fn cache_size(mut self, bytes: u64) -> Self {
        self.cache_size = Some(bytes);
        self
    }

    /// Also writes a Make rule that says what `report.json` depends on.
    pub fn depfile(mut self, path: impl Into<PathBuf>) -> Self {
        self.depfile = Some(path.into());
        self
    }

    /// The most compilations or links at once. Cargo's jobserver may allow fewer.
    pub fn jobs(mut self, count: usize) -> Self {
        self.jobs = Some(count);
        self
    }

    /// Replaces the manifest's top-level `target`.
    pub fn target(mut self, target: Target) -> Self {
        self.overrides.target = Some(target);
        self
    }

    /// Replaces the manifest's top-level `debug-info`. It takes a [`DebugInfo`], `true` or `false`.
    pub fn debug_info(mut self, level: impl Into<DebugInfo>) -> Self {
        self.overrides.debug_info = Some(level.into());
        self
    }

    /// Adds to the manifest's top-level `defines`, or replaces one. `value` is source text, so
    /// write a float as `"1.0"`.
    pub fn define(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        let text = value.to_string();
        let define = text.parse().map_or(Define::Text(text), Define::Bool);
        self.overrides.defines.insert(name.into(), define);
        self
    }

    /// Gives `text` as the file at `path`, which starts at the manifest's `root` and ends in the
    /// extension of WGSL, WESL or GLSL. It takes the place of a file that is there, such as a template.
    ///
    /// ```no_run
    /// let constants = format!("const TILE_SIZE = {}u;", 16);
    /// spirv_link_build::Builder::new().module("sizes.wesl", constants).build();
    /// ```
    ///
    /// Shaders can import or include it, and it is discovered and listed like any other file.
    pub fn module(mut self, path: impl Into<String>, text: impl Into<String>) -> Self {
        self.overrides
            .modules
            .insert(path.into().replace('\\', "/"), text.into());
        self
    }

    /// Turns live reload in the generated code on or off, whatever the manifest and the profile say.
    ///
    /// Turning it on needs the feature `watch`. When it is off, the module `live` is there but does nothing.
    pub fn live(mut self, is_on: bool) -> Self {
        self.overrides.live = Some(is_on);
        self
    }

    /// Runs `pass` on each linked module, given the output's name, in the order of these calls.
    ///
    /// A pass sees final binding numbers, and all names; reflection and `shaders.rs` describe what
    /// it leaves. Results are cached, so `key` must change whenever the pass would act differently.
    /// `include_bytes!("build.rs")` is such a key for a pass that is written there.
    pub fn pass<F>(mut self, key: impl AsRef<[u8]>, pass: F) -> Self
    where
        F: Fn(&str, &mut Module) -> Result<(), Box<dyn std::error::Error + Send + Sync>>,
        F: Send + Sync + 'static,
    {
        self.passes.push(Pass {
            key: blake3::hash(key.as_ref()),
            run: Arc::new(pass),
        });
        self
    }

    /// Works like [`run`](Self::run), but errors are reported to Cargo and end the build script.
    pub fn build(&self) -> Report {
        self.run().unwrap_or_else(|error| cargo::fail(&error))
    }

    /// Builds. In a build script this also gives Cargo the warnings, and what to rerun for.
    ///
    /// # Errors
    ///
    /// Fails with every fault that was found. The outputs of an earlier build are then as they were.
    pub fn run(&self) -> Result<Report, Error> {
        #[cfg(feature = "watch")]
        self.serve_if_asked();
        self.run_observing(Purpose::Build, &Observations::default())
    }

    fn is_in_script(&self) -> bool {
        !self.is_command && cargo::in_build_script()
    }

    fn out_dir_or_default(&self) -> PathBuf {
        self.out_dir.clone().unwrap_or_else(|| {
            let cargo_out_dir = variable("OUT_DIR").filter(|_| self.is_in_script());
            cargo_out_dir.map_or("target/shaders".into(), PathBuf::from)
        })
    }

    /// Never returns if an application has started this process to watch this build.
    #[cfg(feature = "watch")]
    pub(super) fn serve_if_asked(&self) {
        if crate::host::live::is_asked_to_watch(&paths::absolute(&self.out_dir_or_default())) {
            super::live::serve::serve(self);
        }
    }

    pub(super) fn run_observing(
        &self,
        purpose: Purpose,
        observed: &Observations,
    ) -> Result<Report> {
        let (in_script, out_dir) = (self.is_in_script(), self.out_dir_or_default());
        let setup = self.setup(purpose, &out_dir)?;
        let result = build::run(&setup, observed);
        if !in_script && self.depfile.is_none() || !setup.writes_files() {
            return result;
        }
        // These two change what a build tells, so Cargo has to run it again for them.
        observed.variable(LOG);
        observed.variable(TRACE);
        let mut watched = WatchList::of(observed);
        if in_script {
            let cargo_out_dir = paths::absolute(variable("OUT_DIR").unwrap_or_default().as_ref());
            // What the script has generated is younger than its start, and would rerun it for ever.
            watched.forget(&cargo_out_dir);
            let written = [setup.out.real(), setup.cache.folder(), &cargo_out_dir];
            let unwatched = rerun::print_rerun(&watched, &written, &setup.out.state());
            let warnings = result.iter().flat_map(|report| &report.warnings);
            for warning in warnings.chain(&unwatched) {
                cargo::warn(&warning.to_string());
            }
        }
        if let (Some(path), Ok(_)) = (&self.depfile, &result) {
            let target = out_dir.join(report::FILE_NAME);
            depfile::write(path, &target, &watched)?;
        }
        result
    }

    /// Settles what the caller left open, from the environment.
    fn setup(&self, purpose: Purpose, out_dir: &Path) -> Result<Setup<'_>> {
        let in_script = self.is_in_script();
        for (name, define) in &self.overrides.defines {
            manifest::check_define(name, define)?;
        }
        for path in self.overrides.modules.keys() {
            compile::check_given_path(path)?;
        }
        let size = match (self.cache_size, variable("SPIRV_LINK_CACHE_SIZE")) {
            (Some(size), _) => size,
            (None, None) => cache::DEFAULT_SIZE,
            (None, Some(text)) => cache::parse_size(&text.to_string_lossy()).map_err(|_| {
                let message = format!("SPIRV_LINK_CACHE_SIZE is `{}`", text.display());
                Diagnostic::config(message).help("write it as `500M` or `2G`")
            })?,
        };
        let shared = self.cache_dir.clone();
        let shared = shared.or_else(|| variable("SPIRV_LINK_CACHE_DIR").map(PathBuf::from));
        let shared = shared.map(|path| paths::absolute(&path));
        let out = OutDir::new(out_dir);
        let project = cargo::package_folder().filter(|_| in_script);
        let logs = variable(LOG).is_some_and(|value| value != "0");
        Ok(Setup {
            purpose,
            can_be_started_again: self.is_command || in_script && !cargo::builds_for_web(),
            manifest: self.manifest.clone().or(project).unwrap_or(".".into()),
            overrides: Overrides {
                profile: self
                    .overrides
                    .profile
                    .or_else(|| variable(PROFILE)?.to_str()?.parse().ok()),
                ..self.overrides.clone()
            },
            passes: &self.passes,
            cache: cache::Cache::new(&out.state(), shared.as_deref(), size).into(),
            out,
            jobs: Jobs::new(self.jobs, in_script || self.is_command),
            console: Console::new(logs, in_script, self.is_command),
        })
    }
}
