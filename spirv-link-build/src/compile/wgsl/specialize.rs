//! Puts specialization constants where [`super::overrides`] left their defaults.

use std::collections::HashMap;

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::overrides::Specializations;
use crate::base::{Result, Version};
use crate::compile::fault;
use crate::module::{Id, Module};

pub(super) fn apply(module: &mut Module, plan: &Specializations) -> Result<()> {
    if plan.constants.is_empty() {
        return Ok(());
    }
    let globals = module
        .globals
        .iter()
        .filter(|inst| inst.is_variable() && module.word(**inst, 4) != 0);
    let variables: HashMap<String, Id> = globals
        .filter_map(|inst| Some((module.name(inst.id)?.into_owned(), inst.id)))
        .collect();
    let variable = |name: &str| {
        variables
            .get(name)
            .copied()
            .ok_or_else(|| fault(format!("naga's output has no variable `{name}`")))
    };

    let mut constants = HashMap::new();
    for (name, id) in &plan.constants {
        let is_size = plan.arrays.iter().any(|(_, length)| length == name)
            || plan
                .sizes
                .iter()
                .any(|(_, size)| size.iter().flatten().any(|one| one == name));
        let constant = specialize(module, variable(name)?, is_size);
        module.rename(constant, name);
        module.set_decoration(constant, Decoration::SpecId, &[*id]);
        constants.insert(name.as_str(), constant);
    }
    for (name, length) in &plan.arrays {
        let array = module.def(module.content_type(variable(name)?));
        module.set_word(array, 3, constants[length.as_str()].0);
    }
    for (entry, size) in &plan.sizes {
        workgroup_size(
            module,
            entry,
            size.each_ref()
                .map(|name| Some(constants[name.as_deref()?])),
        );
    }
    Ok(())
}

/// Makes a specialization constant of a variable's initialiser.
fn specialize(module: &mut Module, variable: Id, is_size: bool) -> Id {
    let (def, ty) = (module.def(variable), module.content_type(variable));
    let default = module.id(def, 4);
    // A size of 0, from an override without a default, would make the module invalid.
    let bits = module
        .constant_bits(default)
        .unwrap_or(0)
        .max(is_size.into());
    let words = [bits as u32, (bits >> 32) as u32];
    let constant = match module.def(ty).op {
        Op::TypeBool if bits == 0 => module.push_global(Op::SpecConstantFalse, ty, &[]),
        Op::TypeBool => module.push_global(Op::SpecConstantTrue, ty, &[]),
        _ => module.push_global(
            Op::SpecConstant,
            ty,
            &words[..module.word(module.def(ty), 2).div_ceil(32) as usize],
        ),
    };
    module.set_word(def, 4, constant.0);
    // The name goes to the constant, which is what the user declared.
    for id in [variable, default] {
        module.retain_attached(id, |_, inst| inst.op != Op::Name);
    }
    constant
}

fn workgroup_size(module: &mut Module, entry: &str, size: [Option<Id>; 3]) {
    let function = module
        .entry_points
        .iter()
        .find(|found| found.name == entry)
        .map(|found| found.function);
    let is_own = |&mode: &_| {
        Some(module.id(mode, 1)) == function
            && module.word(mode, 2) == ExecutionMode::LocalSize as u32
    };
    let Some(at) = module.modes.iter().position(is_own) else {
        return;
    };
    let mode = module.modes[at];
    let uint = module.intern(Op::TypeInt, Id::NONE, &[32, 0]);
    let ids = [0, 1, 2].map(|dimension| match size[dimension] {
        None => {
            module
                .intern(Op::Constant, uint, &[module.word(mode, 3 + dimension)])
                .0
        }
        Some(constant) => {
            let default = module.constant_bits(constant).unwrap_or(1);
            module.set_word(mode, 3 + dimension, default as u32);
            if module.type_of(constant) == uint {
                return constant.0;
            }
            // Shaders have no bit cast for constants; an addition may change the signedness.
            let zero = module.intern(Op::Constant, uint, &[0]);
            module
                .push_global(
                    Op::SpecConstantOp,
                    uint,
                    &[Op::IAdd as u32, constant.0, zero.0],
                )
                .0
        }
    });
    if module.version == Version::V1_6 {
        let head = [module.word(mode, 1), ExecutionMode::LocalSizeId as u32];
        module.modes[at] = module.make(Op::ExecutionModeId, &[&head[..], &ids].concat());
    } else {
        let vector = module.intern(Op::TypeVector, Id::NONE, &[uint.0, 3]);
        let composite = module.push_global(Op::SpecConstantComposite, vector, &ids);
        module.set_decoration(
            composite,
            Decoration::BuiltIn,
            &[BuiltIn::WorkgroupSize as u32],
        );
    }
}
