//! Puts specialization constants where [`super::overrides`] left their defaults.

use spirv::{BuiltIn, Decoration, GlslStd450Op, Op};

use super::overrides::Specializations;
use crate::analysis::WorkgroupSize;
use crate::base::{Map, Result, Version};
use crate::compile::text::fault;
use crate::module::{Field, Id, Inst, Module, View};
use crate::rewrite::Editor;

pub(super) fn initialised_variables(module: &Module) -> Map<String, Id> {
    let named = |id| Some((module.initializer(id).and(module.name(id))?.into(), id));
    module.variables().filter_map(named).collect()
}

pub(super) fn apply(module: &mut Module, plan: &Specializations) -> Result<()> {
    if plan.constants.is_empty() {
        return Ok(());
    }
    let variables = initialised_variables(module);
    let variable = |name: &str| {
        let found = variables.get(name).copied();
        found.ok_or_else(|| fault(format!("naga's output has no variable `{name}`")))
    };

    let mut constants = Map::new();
    let dimensions = plan.sizes.iter().flat_map(|it| it.1.iter().flatten());
    let sizes = Vec::from_iter(plan.arrays.iter().map(|it| &it.1).chain(dimensions));
    for one in &plan.constants {
        let name = &one.name;
        let constant = specialize(module, variable(&one.variable)?, sizes.contains(&name));
        module.rename(constant, name);
        module.set_decoration(constant, Decoration::SpecId, &[one.id]);
        constants.insert(name.as_str(), constant);
    }
    for (name, length) in &plan.arrays {
        let (array, length) = (variable(name)?, constants[length.as_str()]);
        clamp_to(&mut Editor::new(module), array, length);
        let ty = module.def(module.content_type(array));
        module.set(ty, Field::ARRAY_LENGTH, length);
    }
    for (entry, size) in &plan.sizes {
        let size = size
            .each_ref()
            .map(|name| Some(constants[name.as_deref()?]));
        workgroup_size(&mut Editor::new(module), entry, size)?;
    }
    Ok(())
}

/// naga has clamped each index into `array` to a placeholder length. This clamps it to `length`.
fn clamp_to(editor: &mut Editor, array: Id, length: Id) {
    let clamps = editor.code().filter_map(|inst| match editor.view(inst) {
        View::AccessChain { base, mut indices } if base == array => {
            Some(editor.def(indices.next()?))
        }
        _ => None,
    });
    let placeholder = match editor.view_of(editor.content_type(array)) {
        View::TypeArray {
            length: Some(id), ..
        } => editor.constant_bits(id),
        _ => None,
    };
    let is_ours = |&inst: &Inst| {
        matches!(editor.view(inst), View::ExtInst { number, operands, .. }
if number == GlslStd450Op::UMin as u32 && operands.last().and_then(|id| editor.constant_bits(id)).is_some_and(|last| Some(last + 1) == placeholder))
    };
    for clamp in Vec::from_iter(clamps.filter(is_ours)) {
        let operands = [Op::ISub as u32, length.0, editor.index(1).0];
        let last = editor.constant(Op::SpecConstantOp, editor.result_type(clamp), &operands);
        editor
            .module
            .set(clamp, Field::SECOND_EXTENDED_OPERAND, last);
    }
}

/// Makes a specialization constant of a variable's initialiser.
fn specialize(module: &mut Module, variable: Id, is_size: bool) -> Id {
    let (def, ty) = (module.def(variable), module.content_type(variable));
    let default = module.initializer(variable).unwrap_or(Id::NONE);
    // A size of 0, from an override without a default, would make the module invalid.
    let bits = module
        .constant_bits(default)
        .unwrap_or(0)
        .max(is_size.into());
    let constant = Editor::new(module).add_specializable(ty, bits);
    module.set(def, Field::INITIALIZER, constant);
    // The name goes to the constant, which is what the user declared.
    for id in [variable, default] {
        module.retain_attached(id, |_, inst| inst.op != Op::Name);
    }
    constant
}

fn workgroup_size(editor: &mut Editor, entry: &str, size: [Option<Id>; 3]) -> Result<()> {
    let function = editor
        .entry_points
        .iter()
        .find(|it| it.name == entry)
        .map(|it| it.function);
    let mut modes = editor.modes.iter().enumerate();
    let own = modes.find_map(|(at, &mode)| match editor.workgroup_size(mode)? {
        WorkgroupSize::Literals(counts) if Some(editor.mode_owner(mode)) == function => {
            Some((at, counts))
        }
        _ => None,
    });
    let Some((function, (at, mut counts))) = function.zip(own) else {
        return Ok(());
    };
    let uint = editor.uint();
    let ids = [0, 1, 2].map(|axis| {
        let Some(constant) = size[axis] else {
            return editor.index(counts[axis]);
        };
        counts[axis] = editor.constant_bits(constant).unwrap_or(1) as u32;
        if editor.type_of(constant) == uint {
            return constant;
        }
        // Shaders have no bit cast for constants; an addition may change the signedness.
        let operands = [Op::IAdd as u32, constant.0, editor.index(0).0];
        editor.add_global(Op::SpecConstantOp, Some(uint), &operands)
    });
    let mut size = WorkgroupSize::Constants(ids);
    if editor.version < Version::V1_6 {
        let vector = editor.vector_of(uint, 3);
        let constant =
            editor.add_global(Op::SpecConstantComposite, Some(vector), &ids.map(|id| id.0));
        editor.module.set_decoration(
            constant,
            Decoration::BuiltIn,
            &[BuiltIn::WorkgroupSize as u32],
        );
        size = WorkgroupSize::Literals(counts);
    }
    editor.module.modes[at] = editor.size_mode(function, size)?;
    Ok(())
}
