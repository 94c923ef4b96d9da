//! What takes the place of `wgsl/` in a build without naga, which writes only SPIR-V.

use super::OutputSettings;
use crate::base::{Diagnostic, LinkOptions, Result};
use crate::module::Module;
use crate::reflect::Reflection;

pub(crate) struct Sources;

impl Sources {
    pub fn read<'a>(_: &mut Module, _: impl Iterator<Item = &'a [u8]>) -> Self {
        Self
    }

    pub fn are_all_inputs(&self) -> bool {
        false
    }

    pub fn keep_overrides(&self, _: &mut Module) {}

    pub fn check_as_spirv(&self) -> Result<()> {
        Ok(())
    }

    pub fn compose(
        &self,
        _: &mut Module,
        _: &mut Reflection,
        _: &LinkOptions,
        _: OutputSettings,
    ) -> Result<String> {
        Err(unavailable().into())
    }

    pub fn translate(
        &self,
        module: &mut Module,
        _: &mut Reflection,
        _: &LinkOptions,
        settings: OutputSettings,
        _: &mut Vec<Diagnostic>,
    ) -> Result<Option<String>> {
        match settings.always_wgsl {
            true => Err(unavailable().into()),
            false => super::check(module).map(|()| None),
        }
    }
}

fn unavailable() -> Diagnostic {
    Diagnostic::config("this build of spirv-link-build cannot write WGSL")
        .help("enable its feature `wgsl`")
}
