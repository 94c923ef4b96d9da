//! The limits of a pass: how much code it may add, and the error for what it cannot lower.

use spirv::Op;

use crate::base::{Diagnostic, ErrorKind};
use crate::module::{Id, Module};
use crate::rewrite::Editor;

/// Copying arrays piece by piece multiplies instructions, so each pass may add only so many.
pub(super) fn editor(module: &mut Module) -> Editor<'_> {
    Editor::with_limit(module, 100_000)
}

impl Editor<'_> {
    pub(super) fn unsupported(&self, construct: &str) -> Diagnostic {
        unsupported(self, self.owner, construct)
    }
}

/// The error for a construct in or on `owner`, a function or a global.
pub(super) fn unsupported(module: &Module, owner: Id, construct: &str) -> Diagnostic {
    let message = format!("the wgpu target does not support {construct}");
    let fault = module.fault(ErrorKind::Unsupported, owner, message);
    match module.def(owner).op {
        Op::Function => fault.note(format!("in function `{}`", module.display_name(owner))),
        _ => fault,
    }
}
