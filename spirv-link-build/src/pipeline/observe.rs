//! Lets a caller look at the module between two phases.

use crate::base::Result;
use crate::link::verify_ids;
use crate::module::Module;

pub(crate) trait Observer {
    /// Is called after each phase. An error ends the link.
    fn after(&mut self, phase: &str, module: &Module) -> Result<()>;
}

/// A module on its way through the phases.
pub(super) struct Run<'a> {
    pub module: Module,
    pub observer: Option<&'a mut dyn Observer>,
}

impl Run<'_> {
    pub fn phase<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Module) -> Result<T>,
    ) -> Result<T> {
        let value = work(&mut self.module)?;
        if let Some(observer) = &mut self.observer {
            observer.after(name, &self.module)?;
        }
        Ok(value)
    }
}

/// Checks that each id is defined once, and that `bytes`, the written module, can be read back.
/// Errors call it `name`.
pub(crate) fn verify(module: &Module, name: &str, bytes: &[u8]) -> Result<()> {
    verify_ids(module)?;
    Module::read(name, bytes).map(drop)
}
