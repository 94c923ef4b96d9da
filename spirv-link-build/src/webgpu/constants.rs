//! Constants. naga knows plain specialization constants, but nothing that is computed from them,
//! and no infinity or NaN. Those are computed by the functions that use them.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, ExecutionMode, Op, StorageClass};

use super::editor::{Editor, variables_in};
use super::unsupported;
use crate::analysis::Uses;
use crate::base::{Diagnostic, ErrorKind, Result, Stage};
use crate::module::{Id, Inst, Module};
use crate::reflect::{Defaults, Scalar, scalar_of};

/// Returns a warning for each constant that can no longer be set.
pub(super) fn lower(module: &mut Module) -> Result<Vec<Diagnostic>> {
    let warnings = fix_sizes(module)?;
    let mut derived = HashSet::new();
    for at in 0..module.globals.len() {
        let inst = module.globals[at];
        let varies = |id| derived.contains(&id) || is_settable(module.def(id));
        if inst.op == Op::SpecConstantComposite && !module.operand_ids(inst).any(varies) {
            let operands = module.words(inst)[1..].to_vec();
            module.globals[at] = Editor::new(module).make(Op::ConstantComposite, &operands)?;
        } else if matches!(inst.op, Op::SpecConstantOp | Op::SpecConstantComposite)
            || inst.op == Op::ConstantComposite && module.operand_ids(inst).any(varies)
            || is_not_finite(module, inst)
        {
            derived.insert(inst.id);
        }
    }
    if !derived.is_empty() {
        let mut editor = Editor::new(module);
        store_initialisers(&mut editor, &derived)?;
        for function in 0..editor.module.functions.len() {
            compute_in(&mut editor, function, &derived)?;
        }
    }
    Ok(warnings)
}

fn is_not_finite(module: &Module, inst: Inst) -> bool {
    inst.op == Op::Constant
        && scalar_of(module, module.id(inst, 1)) == Some(Scalar::F32)
        && !f32::from_bits(module.word(inst, 3)).is_finite()
}

fn is_settable(inst: Inst) -> bool {
    matches!(
        inst.op,
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
    )
}

/// wgpu fixes array lengths and workgroup sizes when it loads a module, so the constants that
/// they depend on become their defaults. wgpu then refuses a pipeline that sets one.
fn fix_sizes(module: &mut Module) -> Result<Vec<Diagnostic>> {
    let constant = module.workgroup_constants().next();
    let mut workgroups: Vec<(Id, Inst)> = match constant {
        Some(constant) => {
            let compute = module
                .entry_points
                .iter()
                .filter(|entry| entry.stage == Stage::Compute);
            compute.map(|entry| (entry.function, constant)).collect()
        }
        None => {
            let modes = module.modes.iter().filter(|&&mode| {
                mode.op == Op::ExecutionModeId && module.sets_workgroup_size(mode)
            });
            modes.map(|&mode| (module.id(mode, 1), mode)).collect()
        }
    };
    workgroups.dedup();

    let mut roots: Vec<(Id, &str)> = Vec::new();
    for &(_, sizes) in &workgroups {
        roots.extend(module.ids_from(sizes, 3).map(|id| (id, "a workgroup size")));
    }
    for &array in module
        .globals
        .iter()
        .filter(|inst| inst.op == Op::TypeArray)
    {
        roots.push((module.id(array, 3), "the length of an array"));
    }
    let (mut values, mut warnings) = (HashMap::new(), Vec::new());
    let (defaults, mut seen) = (Defaults::new(module), HashSet::new());
    for &(root, role) in &roots {
        let Some(value) = defaults.bits(root) else {
            return Err(unsupported(
                module,
                root,
                &format!("{role} that cannot be computed at build time"),
            )
            .into());
        };
        values.insert(root, value);
        let mut pending = vec![root];
        while let Some(id) = pending.pop() {
            let def = module.def(id);
            if !seen.insert(id) {
                continue;
            } else if is_settable(def) {
                values.extend(module.constant_bits(id).map(|bits| (id, bits)));
                warnings.extend(warning(module, id, role));
            } else if matches!(def.op, Op::SpecConstantOp | Op::SpecConstantComposite) {
                pending.extend(module.ids_from(def, 3));
            }
        }
    }

    let mut editor = Editor::new(module);
    for at in 0..editor.module.globals.len() {
        let inst = editor.module.globals[at];
        if let Some(&value) = values.get(&inst.id).filter(|_| inst.op != Op::Constant) {
            let ty = editor.module.def(editor.module.id(inst, 1));
            let operands = [ty.id.0, inst.id.0, value as u32, (value >> 32) as u32];
            editor.owner = inst.id;
            editor.module.globals[at] = match ty.op {
                Op::TypeBool if value == 0 => editor.make(Op::ConstantFalse, &operands[..2])?,
                Op::TypeBool => editor.make(Op::ConstantTrue, &operands[..2])?,
                _ if editor.module.word(ty, 2) > 32 => editor.make(Op::Constant, &operands)?,
                _ => editor.make(Op::Constant, &operands[..3])?,
            };
            editor.module.remove_decoration(inst.id, Decoration::SpecId);
        }
    }
    let resized: HashSet<Id> = workgroups.iter().map(|&(function, _)| function).collect();
    let mut modes = std::mem::take(&mut editor.module.modes);
    modes.retain(|&mode| {
        !(editor.module.sets_workgroup_size(mode) && resized.contains(&editor.module.id(mode, 1)))
    });
    for (function, sizes) in workgroups {
        let mut operands = vec![function.0, ExecutionMode::LocalSize as u32];
        operands.extend(
            editor
                .module
                .ids_from(sizes, 3)
                .map(|id| values[&id] as u32),
        );
        modes.push(editor.make(Op::ExecutionMode, &operands)?);
    }
    module.modes = modes;
    if let Some(constant) = constant {
        module.remove_decoration(constant.id, Decoration::BuiltIn);
    }
    Ok(warnings)
}

fn warning(module: &Module, constant: Id, role: &str) -> Option<Diagnostic> {
    let id = module.decoration_value(constant, Decoration::SpecId)?;
    let name = module
        .name(constant)
        .map_or(id.to_string(), |name| format!("`{name}`"));
    let message = format!("specialization constant {name} is fixed at its default for wgpu");
    let warning = Diagnostic::new(ErrorKind::Unsupported, message).at(module.location(constant));
    let warning = warning.note(format!(
        "it sets {role}, which wgpu cannot specialize in SPIR-V"
    ));
    Some(warning.help("give it its value with `defines` or `variants`"))
}

/// An initialiser must be a constant, so a derived one becomes a store.
fn store_initialisers(editor: &mut Editor<'_>, derived: &HashSet<Id>) -> Result<()> {
    let uninitialised = |editor: &mut Editor<'_>, variable: Inst| {
        let operands = editor.module.words(variable)[1..4].to_vec();
        editor.make(Op::Variable, &operands)
    };
    for function in 0..editor.module.functions.len() {
        editor.owner = editor.module.functions[function].def.id;
        for at in 0..editor.module.functions[function].code_start() {
            let inst = editor.module.functions[function].body[at];
            if inst.op == Op::Variable && derived.contains(&editor.module.id(inst, 4)) {
                editor.statement(Op::Store, &[inst.id, editor.module.id(inst, 4)])?;
                editor.module.functions[function].body[at] = uninitialised(editor, inst)?;
            }
        }
        editor.prepend_to(function);
    }

    let module = &*editor.module;
    let private =
        [StorageClass::Private, StorageClass::Output].map(|class| variables_in(module, class));
    let private = private
        .concat()
        .into_iter()
        .map(|id| (id, module.id(module.def(id), 4)));
    let initialisers: HashMap<Id, Id> = private
        .filter(|(_, value)| derived.contains(value))
        .collect();
    let positions = module.function_positions();
    for reach in Uses::new(module).reach_entry_points(module) {
        for variable in &reach.ids {
            if let Some(&value) = initialisers.get(variable) {
                editor.statement(Op::Store, &[*variable, value])?;
            }
        }
        editor.prepend_to(positions[reach.ids[0].index()] as usize - 1);
    }
    for at in 0..editor.module.globals.len() {
        let inst = editor.module.globals[at];
        if initialisers.contains_key(&inst.id) {
            editor.module.globals[at] = uninitialised(editor, inst)?;
        }
    }
    Ok(())
}

/// Computes the derived constants that a function uses at its start, where a driver folds them.
fn compute_in(editor: &mut Editor<'_>, function: usize, derived: &HashSet<Id>) -> Result<()> {
    let (module, body) = (
        &*editor.module,
        editor.module.functions[function].body.clone(),
    );
    editor.owner = module.functions[function].def.id;
    let operands = body.iter().flat_map(|&inst| module.operand_ids(inst));
    let mut pending: Vec<Id> = operands.filter(|id| derived.contains(id)).collect();
    let mut computed: HashMap<Id, Id> = HashMap::new();
    while let Some(&id) = pending.last() {
        let def = editor.module.def(id);
        let before = pending.len();
        if !computed.contains_key(&id) {
            let operands = editor.module.ids_from(def, 3);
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
        let mut words = editor.module.words(def).to_vec();
        let (op, operands) = match def.op {
            Op::Constant => {
                words[3] = editor.index(words[3]).0;
                (Op::Bitcast, &words[3..])
            }
            Op::SpecConstantOp => (Op::from_u32(words[3]).unwrap_or(Op::Nop), &words[4..]),
            _ => (Op::CompositeConstruct, &words[3..]),
        };
        let value = editor.raw(op, Id(words[1]), operands)?;
        editor.module.map_ids(editor.module.def(value), |id| {
            *computed.get(&id).unwrap_or(&id)
        });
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
