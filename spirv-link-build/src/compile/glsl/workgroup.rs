//! `gl_WorkGroupSize` in a library is the size of the entry point that calls it.
//!
//! glslang folds a fixed size into the code. So the library is compiled with a specializable one,
//! whose constant the linker replaces.

use spirv::{BuiltIn, Decoration, Op};

use super::scan::Outline;
use crate::base::{Diagnostic, Stage};
use crate::compile::preprocess::lines::Position;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::text::fault;
use crate::module::{Id, Module};

pub(super) fn first_read(unit: &Preprocessed, outline: &Outline, stage: Stage) -> Option<Position> {
    if !stage.has_workgroups() || !outline.is_library {
        return None;
    }
    let mut tokens = unit.tokens.iter();
    Some(tokens.find(|token| token.is("gl_WorkGroupSize"))?.place)
}

fn states(outline: &Outline, word: &str) -> bool {
    outline.layouts.contains(&(word.into(), "in".into()))
}

/// The statements that make every dimension specializable, on one line.
pub(super) fn open_layout(outline: &Outline) -> String {
    // These are the highest ids that glslang allows.
    let ids = 2044..;
    let words = ["local_size_x_id", "local_size_y_id", "local_size_z_id"].into_iter();
    let missing = words.zip(ids).filter(|(word, _)| !states(outline, word));
    missing
        .map(|(word, id)| format!("layout({word} = {id}) in; "))
        .collect()
}

/// Decorates the size as `WorkgroupSize`, which SPIR-V 1.6 omits, and removes its parts' `SpecId`s.
pub(super) fn mark(module: &mut Module) {
    // Every specialization constant that the user declared has a name.
    let is_part = |module: &Module, id: Id| {
        module.def(id).op == Op::SpecConstant && module.name(id).is_none()
    };
    for inst in module.globals.clone() {
        if is_part(module, inst.id) {
            module.remove_decoration(inst.id, Decoration::SpecId);
        } else if inst.op == Op::SpecConstantComposite
            && module.operands(inst).all(|id| is_part(module, id))
        {
            let builtin = BuiltIn::WorkgroupSize as u32;
            module.set_decoration(inst.id, Decoration::BuiltIn, &[builtin]);
        }
    }
}

/// Refuses a library that needs a fixed size and states none.
pub(super) fn check_stated(
    unit: &Preprocessed,
    outline: &Outline,
    read: Position,
) -> Result<(), Diagnostic> {
    let words = ["local_size_x", "local_size_y", "local_size_z"];
    if words.iter().any(|word| states(outline, word)) {
        return Ok(());
    }
    Err(fault("`gl_WorkGroupSize` needs a size in this library")
        .at(unit.location(read))
        .note("the library uses it where a specialization constant cannot stand")
        .help(super::layouts::HELP))
}
