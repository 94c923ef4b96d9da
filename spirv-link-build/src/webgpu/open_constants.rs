//! Specialization constants that set a size, or whose defaults follow others.
//!
//! WGSL has both, and the SPIR-V that naga reads has neither. So lowering gives each size its default and
//! records how it is computed, for the WGSL. Once that is written, the SPIR-V loses these constants, and
//! wgpu refuses a pipeline that sets one there.

use spirv::{Decoration, Op, StorageClass};

use super::editor;
use crate::analysis::{Defaults, WorkgroupSize};
use crate::base::{Diagnostic, Error, ErrorKind, Formula, Map, Result, Set, Sort};
use crate::module::{Field, Id, Module, View};
use crate::rewrite::Editor;

/// `fixed` names the constants that are to keep their defaults.
pub(super) fn lower(module: &mut Module, fixed: &Set<String>) -> Result<()> {
    let groups = by_id(module);
    let is_listed = |ids: &&Vec<Id>| ids.iter().any(|&id| fixed.contains(&name_of(module, id)));
    let listed = Vec::from_iter(groups.values().filter(is_listed).flatten().copied());
    fix(module, &listed);
    if !groups.is_empty() {
        // An array that nothing uses must not be refused.
        module.remove_dead_code();
    }
    join_unnamed(module)?;
    let mut open = Set::from_iter(
        by_id(module)
            .into_values()
            .filter(|it| follows(module, it))
            .flatten(),
    );
    lower_workgroup_sizes(module, &mut open)?;
    lower_lengths(module, &mut open)?;
    module.tracked.overrides.extend(&open);
    module.declared.open.constants = open.into_iter().collect();
    Ok(())
}

/// The constants that each id sets, the first of a file first.
fn by_id(module: &Module) -> Map<u32, Vec<Id>> {
    let mut groups = Map::<u32, Vec<Id>>::new();
    for global in module.globals.iter().filter(|it| it.is_specializable()) {
        if let Some(id) = module.decoration_value(global.id, Decoration::SpecId) {
            groups.entry(id).or_default().push(global.id);
        }
    }
    groups.values_mut().for_each(|it| it.order());
    groups
}

/// Whether these are the two constants of an override whose default follows another.
fn follows(module: &Module, group: &[Id]) -> bool {
    matches!(*group, [a, b] if (module.name(a), module.unit_of(a)) == (module.name(b), module.unit_of(b)))
}

/// What the reflection calls a constant.
fn name_of(module: &Module, constant: Id) -> String {
    let id = || {
        format!(
            "id{}",
            module
                .decoration_value(constant, Decoration::SpecId)
                .unwrap_or(0)
        )
    };
    module.name(constant).map_or_else(id, Into::into)
}

fn fix(module: &mut Module, constants: &[Id]) {
    let constants = Set::from_iter(constants);
    let editor = Editor::new(module);
    for at in 0..editor.globals.len() {
        let inst = editor.globals[at];
        if let Some(bits) = editor
            .constant_bits(inst.id)
            .filter(|_| constants.contains(&inst.id))
        {
            let (op, literal) = editor.literal(Editor::FIXED, editor.type_of(inst.id), bits);
            let head = [editor.type_of(inst.id).0, inst.id.0];
            editor.module.globals[at] = editor.module.make(op, &[&head, &*literal].concat());
            editor.module.remove_decoration(inst.id, Decoration::SpecId);
        }
    }
}

/// GLSL's `local_size_x_id` makes a constant of its own, even if the shader declares one with that id.
fn join_unnamed(module: &mut Module) -> Result<()> {
    let groups = by_id(module);
    let mut editor = editor(module);
    for (id, group) in groups.into_iter().filter(|it| it.1.len() > 1) {
        let named = group.iter().find(|&&it| editor.name(it).is_some());
        let kept = *named.unwrap_or(&group[0]);
        let is_size = |it| editor.is_signed(editor.type_of(it)).is_some();
        let unnamed = group
            .iter()
            .copied()
            .filter(|&it| it != kept && editor.name(it).is_none());
        for size in Vec::from_iter(unnamed.filter(|&it| is_size(it) && is_size(kept))) {
            if editor.constant_bits(size) != editor.constant_bits(kept) {
                editor.module.declared.open.required.insert(id);
            }
            let operands = [Op::IAdd as u32, kept.0, editor.index(0).0];
            let sum = editor.remake(editor.def(size), Op::SpecConstantOp, &operands)?;
            let places = editor.module.globals.iter_mut();
            places.filter(|it| it.id == size).for_each(|it| *it = sum);
            editor.module.remove_decoration(size, Decoration::SpecId);
            editor.module.sort_globals();
            editor = super::editor(editor.module);
        }
    }
    Ok(())
}

/// The specialization constants that `root` is computed from.
fn constants_in(module: &Module, root: Id) -> Vec<Id> {
    let (mut found, mut seen, mut pending) = (Vec::new(), Set::new(), vec![root]);
    while let Some(id) = pending.pop() {
        let def = module.def(id);
        match module.view(def) {
            _ if !seen.insert(id) => {}
            _ if module.is_decorated(id, Decoration::SpecId) => found.push(id),
            // `gl_WorkGroupSize.x` does not depend on the other axes.
            View::SpecConstantOp {
                op: Some(Op::CompositeExtract),
                operands: &[whole, index],
            } if module.def(Id(whole)).op == Op::SpecConstantComposite => {
                pending.extend(module.operands(module.def(Id(whole))).nth(index as usize));
            }
            _ if matches!(def.op, Op::SpecConstantOp | Op::SpecConstantComposite) => {
                pending.extend(module.operands(def))
            }
            _ => {}
        }
    }
    found
}

/// Returns the default of a size, and its formula unless it is fixed. Adds its constants to `open`.
fn read_size(
    module: &Module,
    defaults: &Defaults,
    size: Id,
    role: &str,
    open: &mut Set<Id>,
) -> Result<(u32, Option<Formula>)> {
    let constants = constants_in(module, size);
    let formula = match constants.first() {
        Some(&first) => Some(module.formula(size).ok_or_else(|| {
            unsettable(
                module,
                first,
                &format!(
                    "{role} by too long an expression, or with other numbers than 32-bit integers"
                ),
            )
        })?),
        None => None,
    };
    let unknown = || {
        super::unsupported(
            module,
            size,
            &format!("{role} that cannot be computed at build time"),
        )
    };
    // A size may need a constant to be set. Until then any number will do.
    let default = defaults
        .bits(size)
        .or(formula.as_ref().map(|_| 1))
        .ok_or_else(unknown)?;
    open.extend(constants);
    Ok(((default as i32).max(1).cast_unsigned(), formula))
}

fn lower_workgroup_sizes(module: &mut Module, open: &mut Set<Id>) -> Result<()> {
    let (defaults, mut sizes, mut formulas) = (Defaults::new(module), Vec::new(), Map::new());
    for (function, ids) in module.constant_workgroup_sizes() {
        let axes = ids
            .iter()
            .map(|&id| read_size(module, &defaults, id, "a workgroup size", open));
        let axes = axes.collect::<Result<Vec<_>>>()?;
        sizes.push((
            function,
            WorkgroupSize::Literals([0, 1, 2].map(|axis| axes[axis].0)),
        ));
        if axes.iter().any(|it| it.1.is_some()) {
            let axes = axes
                .into_iter()
                .map(|it| it.1.unwrap_or(Formula::Number(it.0)));
            formulas.insert(function, axes.collect());
        }
    }
    module.declared.open.workgroup_sizes = formulas;
    editor(module).set_workgroup_sizes(&sizes)?;
    for constant in Vec::from_iter(module.workgroup_constants()) {
        module.remove_decoration(constant.id, Decoration::BuiltIn);
    }
    Ok(())
}

fn lower_lengths(module: &mut Module, open: &mut Set<Id>) -> Result<()> {
    const ROLE: &str = "the length of an array";
    let (defaults, mut arrays) = (Defaults::new(module), Map::new());
    for &inst in &module.globals {
        if let View::TypeArray {
            length: Some(length),
            ..
        } = module.view(inst)
            && module.def(length).op != Op::Constant
        {
            arrays.insert(
                inst.id,
                (length, read_size(module, &defaults, length, ROLE, open)?),
            );
        }
    }
    if arrays.is_empty() {
        return Ok(());
    }
    // In WGSL only a whole `var<workgroup>` can have such a length, and no value can.
    let is_allowed = |inst| match module.pointer(inst) {
        Some((class, _)) => class == StorageClass::Workgroup,
        None => module.def(inst).op == Op::ConstantNull,
    };
    let others = module
        .globals
        .iter()
        .copied()
        .filter(|it| !is_allowed(it.id));
    for id in others
        .chain(module.code())
        .flat_map(|it| module.used_ids(it))
    {
        if let Some(&(length, (_, Some(_)))) = arrays.get(&id) {
            let role = "the length of an array other than a whole `shared` variable";
            return Err(unsettable(module, constants_in(module, length)[0], role).into());
        }
    }
    let variables = module.variables_in(StorageClass::Workgroup).into_iter();
    let lengths =
        variables.filter_map(|id| Some((id, arrays.get(&module.content_type(id))?.1.1.clone()?)));
    module.declared.open.lengths = lengths.collect();
    let mut editor = editor(module);
    for (array, (_, (default, _))) in arrays {
        let length = editor.index(default);
        editor
            .module
            .set(editor.def(array), Field::ARRAY_LENGTH, length);
    }
    module.sort_globals();
    Ok(())
}

fn unsettable(module: &Module, constant: Id, role: &str) -> Diagnostic {
    let name = name_of(module, constant);
    let message =
        format!("wgpu could not set the specialization constant `{name}`, since it gives {role}");
    module.fault(ErrorKind::Unsupported, constant, message).help(format!(
        "if the application never sets it, write `fixed-constants = [\"{name}\"]` in the manifest, or give `link` \
         the flag `--fix-constant {name}`"
    ))
}

/// Fails if the module has such constants, for an output that wgpu is to load as SPIR-V.
pub(super) fn refuse(module: &Module) -> Result<()> {
    let role = "a size in SPIR-V, or has a default that follows another";
    let constants = module.declared.open.constants.iter();
    let mut faults = Vec::from_iter(constants.map(|&id| unsettable(module, id, role)));
    faults.dedup();
    Error::check(faults)
}

/// Fixes such constants at their defaults, once the WGSL has them.
#[cfg(feature = "wgsl")]
pub(super) fn close(module: &mut Module) {
    let open = std::mem::take(&mut module.declared.open);
    fix(module, &open.constants);
}

/// Makes each override that follows another count as set, since WGSL gives it its default by itself.
/// Returns their ids.
#[cfg(feature = "wgsl")]
pub(super) fn take_as_set(module: &mut Module) -> Set<u32> {
    let (mut firsts, mut ids) = (vec![0; module.bound()], Set::new());
    for (id, group) in by_id(module) {
        if follows(module, &group) {
            firsts[group[1].index()] = group[0].0;
            ids.insert(id);
        }
    }
    if !ids.is_empty() {
        module.replace_ids(&firsts);
        module.sort_globals();
    }
    ids
}
