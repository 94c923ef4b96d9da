//! Stands in for the WGSL front end when the feature `wgsl` is off.

use super::frontend::{Compiler, Declarations, Frontend};
use super::modules::{Caller, PathOf};
use crate::base::{Diagnostic, Result, TextFile, WgpuVersion};
use crate::host::Observations;

pub(super) struct Wgsl;

impl Frontend for Wgsl {
    fn find_compiler(&self, _: Option<&str>, _: &Observations) -> Result<Box<dyn Compiler>> {
        let message = "this build of spirv-link-build cannot compile WGSL";
        let fault = Diagnostic::config(message);
        Err(fault.help("enable its feature `wgsl`").into())
    }

    fn takes_text(&self) -> bool {
        true
    }

    fn declarations(&self, _: &TextFile) -> Declarations {
        Declarations::default()
    }
}

/// Such a build writes no WGSL.
pub(super) fn fit(text: &str, _: WgpuVersion) -> Result<String, Diagnostic> {
    Ok(text.into())
}

/// The manifest refuses `generate.test` in such a build.
pub(crate) fn callers(_: &super::Interface, _: &str, _: Option<&PathOf>) -> Vec<Caller> {
    Vec::new()
}

pub(crate) fn push_constants_as_buffer(text: &str, _: usize) -> String {
    text.into()
}
