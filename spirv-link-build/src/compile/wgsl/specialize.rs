//! Puts specialization constants where [`super::overrides`] left defaults and numbers.

use spirv::{BuiltIn, Decoration, GlslStd450Op, Op};

use super::overrides::Specializations;
use super::size_constants::{SizeWriter, Specialized};
use super::sizes::{self, OpenSizes};
use crate::analysis::{Defaults, WorkgroupSize};
use crate::base::{Map, Result, Set, Version};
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
    let in_sizes = plan.sizes.expressions.overrides.iter().map(|it| it.1);
    let required = in_sizes.filter(|it| it.init.is_none());
    let required_sizes = Set::from_iter(required.filter_map(|it| it.name.as_ref()));

    let mut specialized = Specialized::new();
    for it in &plan.constants {
        let first = variable(&it.variable)?;
        let one = one_of(module, module.content_type(first));
        let default = module
            .initializer(first)
            .and_then(|id| module.constant_bits(id));
        // A size of 0 would make the module invalid.
        let default = if required_sizes.contains(&it.name) {
            one
        } else {
            default.unwrap_or(0)
        };
        let mut add = |variable, bits| {
            let constant = specialize(module, variable, bits);
            module.rename(constant, &it.name);
            module.set_decoration(constant, Decoration::SpecId, &[it.id]);
            constant
        };
        let first = add(first, default);
        let second = it.second_variable.as_deref().map(variable).transpose()?;
        let second = second.map(|id| add(id, if default == one { 0 } else { one }));
        specialized.insert(&it.name, (first, second));
    }
    match plan.sizes.places.is_empty() {
        true => Ok(()),
        false => open_sizes(module, &plan.sizes, &specialized),
    }
}

/// The bits of the number 1 in a scalar type.
fn one_of(module: &Module, ty: Id) -> u64 {
    match module.view_of(ty) {
        View::TypeFloat { width: 16, .. } => 0x3C00,
        View::TypeFloat { width: 32, .. } => 1_f32.to_bits().into(),
        View::TypeFloat { .. } => 1_f64.to_bits(),
        _ => 1,
    }
}

/// Makes a variable start at a new specialization constant.
fn specialize(module: &mut Module, variable: Id, bits: u64) -> Id {
    let (def, ty) = (module.def(variable), module.content_type(variable));
    let default = module.initializer(variable).unwrap_or(Id::NONE);
    let constant = Editor::new(module).add_specializable(ty, bits);
    module.set(def, Field::INITIALIZER, constant);
    // The name goes to the constant, which is what the user declared.
    for id in [variable, default] {
        module.retain_attached(id, |_, inst| inst.op != Op::Name);
    }
    constant
}

fn open_sizes(module: &mut Module, open: &OpenSizes, specialized: &Specialized) -> Result<()> {
    let writer = SizeWriter::new(Editor::new(module), &open.expressions, specialized);
    let values = open.places.iter().enumerate().map(|(at, place)| {
        writer.default_of(&sizes::name_of(at)).ok_or_else(|| {
            fault("SPIR-V cannot compute this size from overrides")
                .at(place.clone())
                .note("it has only the operators of integers and Booleans, `select`, `min`, `max`, `clamp` and `abs`")
                .help("write it with those, or set its overrides in `defines`")
        })
    });
    let values = values.collect::<Result<Vec<_>, _>>()?;
    let mut editor = Editor::new(module);
    set_lengths(&mut editor, &open.lengths, &values);
    set_workgroup_sizes(&mut editor, open, &values)?;
    module.sort_globals();
    Ok(())
}

/// naga has clamped each index into such an array to the length that stood in, so that changes too.
fn set_lengths(editor: &mut Editor, lengths: &Map<u32, usize>, values: &[Id]) {
    let arrays = editor
        .globals
        .iter()
        .filter_map(|&inst| match editor.view(inst) {
            View::TypeArray { length, .. } => {
                let stand_in = editor.constant_bits(length?)?;
                Some((
                    inst.id,
                    (stand_in, values[*lengths.get(&(stand_in as u32))?]),
                ))
            }
            _ => None,
        });
    let arrays = Map::from_iter(arrays);
    let clamp_of = |inst| -> Option<(Inst, Id)> {
        let View::AccessChain { base, mut indices } = editor.view(inst) else {
            return None;
        };
        let &(stand_in, length) = arrays.get(&editor.pointee(base))?;
        let index = editor.def(indices.next()?);
        let View::ExtInst {
            number, operands, ..
        } = editor.view(index)
        else {
            return None;
        };
        let last = editor.constant_bits(operands.last()?)?;
        (number == GlslStd450Op::UMin as u32 && last + 1 == stand_in).then_some((index, length))
    };
    for (clamp, length) in Vec::from_iter(editor.code().filter_map(clamp_of)) {
        let operands = [Op::ISub as u32, length.0, editor.index(1).0];
        let last = editor.constant(Op::SpecConstantOp, editor.result_type(clamp), &operands);
        editor
            .module
            .set(clamp, Field::SECOND_EXTENDED_OPERAND, last);
    }
    for (array, (_, length)) in arrays {
        editor
            .module
            .set(editor.def(array), Field::ARRAY_LENGTH, length);
    }
}

fn set_workgroup_sizes(editor: &mut Editor, open: &OpenSizes, values: &[Id]) -> Result<()> {
    let stated = Map::from_iter(editor.workgroup_modes());
    let mut sizes = Vec::new();
    for entry in editor.entry_points.clone() {
        if let Some(axes) = open.workgroups.get(&entry.name)
            && let Some(&WorkgroupSize::Literals(counts)) = stated.get(&entry.function)
        {
            let ids = [0, 1, 2].map(|axis| match axes[axis] {
                Some(at) => values[at],
                None => editor.index(counts[axis]),
            });
            sizes.push((entry.function, WorkgroupSize::Constants(ids)));
        }
    }
    // `LocalSizeId` needs Vulkan 1.3, while every version has a constant that sizes all entry points.
    if let Some(&(_, WorkgroupSize::Constants(ids))) = sizes.first()
        && open.is_one_size
        && editor.version < Version::V1_6
    {
        let uint = editor.uint();
        let (vector, parts) = (editor.vector_of(uint, 3), ids.map(|id| id.0));
        let constant = editor.add_global(Op::SpecConstantComposite, Some(vector), &parts);
        let built_in = [BuiltIn::WorkgroupSize as u32];
        editor
            .module
            .set_decoration(constant, Decoration::BuiltIn, &built_in);
        let defaults = Defaults::new(editor);
        let counts = ids.map(|id| defaults.bits(id).map_or(1, |bits| (bits as u32).max(1)));
        sizes
            .iter_mut()
            .for_each(|it| it.1 = WorkgroupSize::Literals(counts));
    }
    editor.set_workgroup_sizes(&sizes)
}
