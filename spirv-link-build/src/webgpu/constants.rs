//! Constants. naga knows plain specialization constants, but nothing that is computed from them,
//! and no infinity or NaN. Those are computed by the functions that use them.

use spirv::{Decoration, Op};

use super::{editor, unsupported};
use crate::analysis::{CallGraph, Defaults, FunctionIndex, WorkgroupSize};
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set, Stage};
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

/// Returns a warning for each constant that can no longer be set.
pub(super) fn lower(module: &mut Module) -> Result<Vec<Diagnostic>> {
    let warnings = fix_sizes(module)?;
    let mut derived = Set::new();
    for at in 0..module.globals.len() {
        let inst = module.globals[at];
        let varies = |id| derived.contains(&id) || module.def(id).is_specializable();
        if inst.op == Op::SpecConstantComposite && !module.used_ids(inst).any(varies) {
            module.globals[at] = editor(module).with_opcode(inst, Op::ConstantComposite)?;
        } else if matches!(inst.op, Op::SpecConstantOp | Op::SpecConstantComposite)
            || inst.op == Op::ConstantComposite && module.used_ids(inst).any(varies)
            || is_not_finite(module, inst)
        {
            derived.insert(inst.id);
        }
    }
    if !derived.is_empty() {
        let mut editor = editor(module);
        store_initialisers(&mut editor, &derived)?;
        for function in 0..editor.functions.len() {
            compute_in(&mut editor, function, &derived)?;
        }
    }
    Ok(warnings)
}

fn is_not_finite(module: &Module, inst: Inst) -> bool {
    inst.op == Op::Constant
        && matches!(module.view(inst), View::Constant { literal: &[bits] } if !f32::from_bits(bits).is_finite())
        && matches!(
            module.view_of(module.type_of(inst.id)),
            View::TypeFloat { width: 32, .. }
        )
}

/// wgpu fixes array lengths and workgroup sizes when it loads a module, so the constants that
/// they depend on become their defaults. wgpu then refuses a pipeline that sets one.
fn fix_sizes(module: &mut Module) -> Result<Vec<Diagnostic>> {
    let workgroups = workgroup_sizes(module);
    let sizes = workgroups.iter().flat_map(|(_, ids)| ids);
    let mut roots = Vec::from_iter(sizes.map(|&id| (id, "a workgroup size")));
    for &inst in &module.globals {
        if let View::TypeArray { length, .. } = module.view(inst) {
            roots.extend(length.map(|id| (id, "the length of an array")));
        }
    }
    let (values, warnings) = values_of(module, &roots)?;
    let mut editor = editor(module);
    for at in 0..editor.globals.len() {
        let inst = editor.globals[at];
        if let Some(&value) = values.get(&inst.id).filter(|_| inst.op != Op::Constant) {
            editor.owner = inst.id;
            let (op, literal) = editor.literal(Editor::FIXED, editor.type_of(inst.id), value);
            editor.module.globals[at] = editor.remake(inst, op, &literal)?;
            editor.module.remove_decoration(inst.id, Decoration::SpecId);
        }
    }
    let fixed = |(function, ids): (Id, [Id; 3])| {
        (
            function,
            WorkgroupSize::Literals(ids.map(|id| values[&id] as u32)),
        )
    };
    editor.set_workgroup_sizes(&Vec::from_iter(workgroups.into_iter().map(fixed)))?;
    for constant in Vec::from_iter(module.workgroup_constants()) {
        module.remove_decoration(constant.id, Decoration::BuiltIn);
    }
    Ok(warnings)
}

/// Each entry function whose workgroup size is given by constants, with their ids.
fn workgroup_sizes(module: &Module) -> Vec<(Id, [Id; 3])> {
    let constant = module
        .workgroup_constants()
        .find_map(|it| module.workgroup_size(it));
    let compute = module
        .entry_points
        .iter()
        .filter(|it| it.stage == Stage::Compute);
    let mut sizes = match constant {
        Some(size) => Vec::from_iter(compute.map(|it| (it.function, size))),
        None => module.workgroup_modes().collect(),
    };
    sizes.dedup();
    let sizes = sizes.into_iter().filter_map(|(function, size)| match size {
        WorkgroupSize::Constants(ids) => Some((function, ids)),
        WorkgroupSize::Literals(_) => None,
    });
    sizes.collect()
}

/// Evaluates `roots`, each paired with what it sets, and the specialization constants that they
/// depend on. Also returns a warning for each such constant.
fn values_of(module: &Module, roots: &[(Id, &str)]) -> Result<(Map<Id, u64>, Vec<Diagnostic>)> {
    let (mut values, mut warnings) = (Map::new(), Vec::new());
    let (defaults, mut seen) = (Defaults::new(module), Set::new());
    for &(root, role) in roots {
        let unknown = || {
            let construct = format!("{role} that cannot be computed at build time");
            unsupported(module, root, &construct)
        };
        values.insert(root, defaults.bits(root).ok_or_else(unknown)?);
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let def = module.def(id);
            if !seen.insert(id) {
                continue;
            } else if def.is_specializable() {
                values.extend(module.constant_bits(id).map(|bits| (id, bits)));
                warnings.extend(warning(module, id, role));
            } else if matches!(def.op, Op::SpecConstantOp | Op::SpecConstantComposite) {
                pending.extend(module.operands(def));
            }
        }
    }
    Ok((values, warnings))
}

fn warning(module: &Module, constant: Id, role: &str) -> Option<Diagnostic> {
    let id = module.decoration_value(constant, Decoration::SpecId)?;
    let name = module
        .name(constant)
        .map_or(id.to_string(), |name| format!("`{name}`"));
    let message = format!("specialization constant {name} is fixed at its default for wgpu");
    let warning = module.fault(ErrorKind::Unsupported, constant, message);
    let warning = warning.note(format!(
        "it sets {role}, which wgpu cannot specialize in SPIR-V"
    ));
    Some(warning.help("give it its value with `defines` or `variants`"))
}

/// An initialiser must be a constant, so a derived one becomes a store.
fn store_initialisers(editor: &mut Editor, derived: &Set<Id>) -> Result<()> {
    let value_of = |module: &Module, id| module.initializer(id).filter(|it| derived.contains(it));
    for function in 0..editor.functions.len() {
        editor.owner = editor.functions[function].def.id;
        for at in 0..editor.functions[function].code_start() {
            let inst = editor.functions[function].body[at];
            if let Some(value) = value_of(editor, inst.id) {
                editor.store(inst.id, value)?;
                editor.module.functions[function].body[at] = editor.uninitialised(inst)?;
            }
        }
        editor.prepend_to(function);
    }
    let positions = FunctionIndex::new(editor);
    for reach in CallGraph::new(editor).reaches {
        for &variable in &reach.ids {
            if let Some(value) = value_of(editor, variable) {
                editor.store(variable, value)?;
            }
        }
        editor.prepend_to(positions.of(reach.ids[0]));
    }
    for at in 0..editor.globals.len() {
        let inst = editor.globals[at];
        if value_of(editor, inst.id).is_some() {
            editor.module.globals[at] = editor.uninitialised(inst)?;
        }
    }
    Ok(())
}

/// Computes the derived constants that a function uses at its start, where a driver folds them.
fn compute_in(editor: &mut Editor, function: usize, derived: &Set<Id>) -> Result<()> {
    let (module, body) = (
        &*editor.module,
        editor.module.functions[function].body.clone(),
    );
    editor.owner = module.functions[function].def.id;
    let operands = body.iter().flat_map(|&inst| module.used_ids(inst));
    let mut pending: Vec<Id> = operands.filter(|id| derived.contains(id)).collect();
    let mut computed: Map<Id, Id> = Map::new();
    while let Some(&id) = pending.last() {
        let def = editor.def(id);
        let before = pending.len();
        if !computed.contains_key(&id) {
            let operands = editor.operands(def);
            pending
                .extend(operands.filter(|id| derived.contains(id) && !computed.contains_key(id)));
        }
        if pending.len() > before {
            continue;
        }
        pending.pop();
        if computed.contains_key(&id) {
            continue;
        }
        let (op, operands) = match editor.view(def) {
            View::Constant { literal: &[bits] } => (Op::Bitcast, vec![editor.index(bits).0]),
            View::SpecConstantOp { op, operands } => (op.unwrap_or(Op::Nop), operands.to_vec()),
            _ => (Op::CompositeConstruct, editor.operand_words(def).to_vec()),
        };
        let value = editor.raw(op, editor.type_of(id), &operands)?;
        editor
            .module
            .map_ids(editor.def(value), |id| *computed.get(&id).unwrap_or(&id));
        computed.insert(id, value);
    }
    if !computed.is_empty() {
        for inst in body {
            editor
                .module
                .map_ids(inst, |id| *computed.get(&id).unwrap_or(&id));
        }
        editor.prepend_to(function);
    }
    Ok(())
}
