//! Finds code that a compiler has left invalid because it counts on inlining.

use spirv::{ImageOperands, Op, StorageClass};

use super::folding::Folder;
use crate::analysis::plain_name;
use crate::base::Map;
use crate::module::grammar::{self, Class};
use crate::module::{Field, Id, Inst, Module};
use crate::rewrite::Editor;

/// Mends what it can. Returns the other functions, each with the reason and the remedy.
pub(super) fn repair(module: &mut Module) -> Map<Id, String> {
    fold_offsets(module);
    let is_local_handle = |inst: Inst| {
        let pointer = module.pointer(module.result_type(inst));
        pointer.is_some_and(|it| it.0 == StorageClass::Function && module.is_handle(it.1))
    };
    let faults = module.functions.iter().filter_map(|function| {
        let has = |test: &dyn Fn(Inst) -> bool| function.body.iter().any(|&inst| test(inst));
        let fault = if has(&|inst| variable_offset(module, inst).is_some()) {
            "uses a texel offset that is not constant: write the number there, or give the function `[ForceInline]`"
        } else if has(&is_local_handle) {
            "keeps a texture or a sampler in a variable or a parameter, which its compiler cannot: use the global there"
        } else {
            return None;
        };
        let name = module.display_name(function.def.id);
        Some((function.def.id, format!("`{}` {fault}", plain_name(&name))))
    });
    faults.collect()
}

/// The operand that SPIR-V wants to be a constant offset, if it is not one.
fn variable_offset(module: &Module, inst: Inst) -> Option<(Field, Id)> {
    let access = module
        .image_access(inst)
        .filter(|it| it.mask.contains(ImageOperands::CONST_OFFSET))?;
    let earlier = [
        ImageOperands::BIAS,
        ImageOperands::LOD,
        ImageOperands::GRAD,
        ImageOperands::GRAD,
    ];
    let position = earlier
        .iter()
        .filter(|&&it| access.mask.contains(it))
        .count();
    let offset = *access.operands.fields().get(position)?;
    (grammar::info(module.def(offset.1).op).class != Class::Constant).then_some(offset)
}

fn fold_offsets(module: &mut Module) {
    let offsets = Vec::from_iter(
        module
            .code()
            .filter_map(|inst| Some((inst, variable_offset(module, inst)?))),
    );
    if offsets.is_empty() {
        return;
    }
    let mut folder = Folder::new(module);
    let folded = Vec::from_iter(offsets.into_iter().filter_map(|(inst, (field, id))| {
        Some((inst, field, module.type_of(id), folder.value(id)?))
    }));
    let mut editor = Editor::new(module);
    for (inst, field, ty, bits) in folded {
        let scalar = editor.components(ty).0;
        let parts = Vec::from_iter(bits.into_iter().map(|it| editor.scalar(scalar, it).0));
        let constant = match parts[..] {
            [only] => Id(only),
            _ => editor.constant(Op::ConstantComposite, ty, &parts),
        };
        editor.module.set(inst, field, constant);
    }
}
