//! Compiles with the library that slangc is a launcher for. It is faster, and tells what it has found.

mod answer;
mod ffi;
mod reply;

use std::path::{Path, PathBuf};

pub(super) use answer::{CBUFFER_PREFIX, RESULT_PREFIX};
pub(super) use reply::{Reflection, Reply};

use crate::base::{Diagnostic, ErrorKind, Result, Stored};
use crate::compile::text::fault;
use crate::host::worker::{Failure, Workers};
use crate::host::{Observations, Release, toolchain};

pub(super) struct Slang {
    workers: Option<Workers>,
    /// A script or a shim that stands for slangc. It may add flags, so the code has to come from it.
    pub wrapper: Option<PathBuf>,
}

impl Slang {
    /// `release` has `program` already, and gains the library.
    pub fn new(program: &Path, release: &mut Release, observed: &Observations) -> Result<Self> {
        let library_of = |it: &Path| toolchain::library_of(it, "slang-compiler");
        let is_wrapped = release.has_script() || library_of(program).is_none();
        let named = release.programs().iter().find_map(|it| library_of(it));
        let library = named.or_else(|| {
            observed
                .all_programs("slangc")
                .find_map(|it| library_of(&it))
        });
        if let Some(library) = &library {
            release.add(library, None)?;
        }
        Ok(Self {
            workers: library.map(Workers::new),
            wrapper: is_wrapped.then(|| program.into()),
        })
    }

    /// `arguments` are slangc's, without an output file. If there is no library, the reply is a failure.
    pub fn ask(&self, arguments: &Vec<String>) -> Result<Reply> {
        let Some(workers) = &self.workers else {
            return Ok(Reply {
                log: "no library `slang-compiler` lies beside slangc".into(),
                ..Reply::default()
            });
        };
        let answer = workers
            .ask(&arguments.to_record())
            .map_err(|failure| match failure {
                Failure::Crashed(status) => fault(format!(
                    "the Slang compiler crashed on this file ({status})"
                )),
                Failure::CannotStart(cause) => {
                    let message = format!("cannot use {}: {cause}", workers.library.display());
                    Diagnostic::new(ErrorKind::Io, message)
                        .help("install a current release of Slang")
                }
            })?;
        Ok(Reply::from_record(&answer).unwrap_or_default())
    }
}
