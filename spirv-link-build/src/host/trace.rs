//! Times each phase of a link, and dumps and verifies the module after it.

use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use super::files;
use crate::base::{Diagnostic, Result};
use crate::module::Module;
use crate::pipeline::{Observer, verify};

/// Names the folder to trace into.
pub(crate) const TRACE: &str = "SPIRV_LINK_TRACE";

pub(crate) struct Trace {
    folder: PathBuf,
    times: String,
    phases: usize,
    since: Instant,
}

impl Trace {
    pub fn folder() -> Option<PathBuf> {
        Some(env::var_os(TRACE).filter(|it| !it.is_empty())?.into())
    }

    /// Returns `None` unless the user asks for one.
    pub fn start(output: &str) -> Option<Self> {
        Some(Self {
            folder: Self::folder()?.join(output),
            times: String::new(),
            phases: 0,
            since: Instant::now(),
        })
    }
}

impl Observer for Trace {
    fn after(&mut self, phase: &str, module: &Module) -> Result<()> {
        let micros = self.since.elapsed().as_micros();
        self.phases += 1;
        self.times += &format!("{phase:<12} {micros:>9} µs\n");
        fs::create_dir_all(&self.folder)
            .map_err(|cause| Diagnostic::io("create", &self.folder, cause))?;
        files::write(&self.folder.join("times.txt"), self.times.as_bytes())?;
        let (path, bytes) = (
            self.folder.join(format!("{:02}-{phase}.spv", self.phases)),
            module.to_bytes(),
        );
        files::write(&path, &bytes)?;
        verify(module, &path.to_string_lossy(), &bytes).map_err(|mut error| {
            error.diagnostics[0]
                .notes
                .push(format!("found after the phase `{phase}`"));
            error
        })?;
        self.since = Instant::now();
        Ok(())
    }
}

/// Writes what the file `name` became by composing, if the user asks for a trace.
pub(crate) fn write_composed(name: &str, text: &str) -> Result<()> {
    let Some(folder) = Trace::folder() else {
        return Ok(());
    };
    fs::create_dir_all(&folder).map_err(|cause| Diagnostic::io("create", &folder, cause))?;
    let name = name.replace(|it: char| !crate::base::is_word(it) && it != '.', "_");
    files::write(
        &folder.join(format!("{name}.composed.wgsl")),
        text.as_bytes(),
    )
}
