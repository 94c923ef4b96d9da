//! Makes one of each type, constant, instruction set and interface variable, by hashing.

use spirv::{Decoration, Op, StorageClass};

use super::key::{Keys, Shape};
use super::table::Table;
use crate::base::{Diagnostic, ErrorKind, Result};
use crate::link::globals::is_singleton;
use crate::module::grammar::{self, Class};
use crate::module::{Id, Inst, MAX_NESTING, Module, as_factors};

/// The globals must be in dependency order.
pub(in crate::link) fn deduplicate(module: &mut Module) -> Result<()> {
    deduplicate_after(module, &[])
}

/// Also makes the replacements `earlier`, as for `replace_ids`, in the same walk over the code.
/// The globals must have them already.
pub(in crate::link) fn deduplicate_after(module: &mut Module, earlier: &[u32]) -> Result<()> {
    let mut classes = vec![0; module.bound()];
    let mut table = Table::new();
    // Those that depend on a forward pointer have no key until its cycle is known.
    let mut recursive = Vec::new();
    let mut is_recursive = vec![false; module.bound()];
    for &forward in &module.forward_pointers {
        is_recursive[module.id(forward, 1).index()] = true;
    }
    let has_cycles = !module.forward_pointers.is_empty();

    let (arena, factors) = (module.arena.as_slice(), as_factors(&module.is_id));
    let mut merged_struct = false;
    for section in [module.ext_sets.as_slice(), module.globals.as_slice()] {
        let (classes, mut index) = (classes.as_mut_slice(), 0);
        while index < section.len() {
            let inst = section[index];
            index += 1;
            let Some(shape) = shape_of(module, inst) else {
                continue;
            };
            if has_cycles && module.ids_from(inst, 1).any(|id| is_recursive[id.index()]) {
                is_recursive[inst.id.index()] = true;
                recursive.push((inst, shape));
                continue;
            }
            let keys = Keys {
                module,
                arena,
                factors,
                classes,
            };
            let first = table.intern(keys.hash(inst, shape), inst.id, |other| {
                keys.same(inst, module.def(other), shape)
            });
            if first.0 != inst.id.0 {
                classes[inst.id.index()] = first.0;
                merged_struct |= matches!(inst.op, Op::TypeStruct | Op::TypeArray);
            }
        }
    }
    refine(module, &recursive, &mut classes)?;

    let (all, mut id) = (classes.as_mut_slice(), 0);
    while id < earlier.len() {
        if earlier[id] != 0 {
            let class = all[earlier[id] as usize];
            all[id] = if class != 0 { class } else { earlier[id] };
        }
        id += 1;
    }
    module.replace_ids(&classes);
    if merged_struct || has_cycles || !earlier.is_empty() {
        repair_logical_copies(module);
    }
    Ok(())
}

/// None for a global that has an identity of its own.
#[inline(always)]
fn shape_of(module: &Module, inst: Inst) -> Option<Shape> {
    let (result, named) = match inst.op {
        Op::TypeStruct => (1, true),
        Op::ExtInstImport => (1, false),
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => (2, true),
        Op::Undef => (2, false),
        Op::Variable => (2, interface_variable_is_named(module, inst)?),
        op => match grammar::info(op) {
            info @ grammar::OpInfo {
                class: Class::Type | Class::Constant,
                ..
            } => (info.result, false),
            _ => return None,
        },
    };
    Some(Shape { result, named })
}

/// Some for a variable that stands for something outside the module, so that equal declarations
/// mean one thing. A built-in is the same under any name.
fn interface_variable_is_named(module: &Module, variable: Inst) -> Option<bool> {
    use StorageClass::{CallableDataKHR, Input, Output, RayPayloadKHR};
    let class = StorageClass::from_u32(module.word(variable, 3))?;
    let mut is_placed = match class {
        Input | Output | RayPayloadKHR | CallableDataKHR => false,
        _ if is_singleton(class) => true,
        _ => return None,
    };
    let mut has_linkage = false;
    for attached in module.attached(variable.id) {
        match Decoration::from_u32(module.word(attached, 2)) {
            _ if !matches!(attached.op, Op::Decorate) => {}
            Some(Decoration::BuiltIn) => return Some(false),
            Some(Decoration::Location) => is_placed = true,
            Some(Decoration::LinkageAttributes) => has_linkage = true,
            _ => {}
        }
    }
    let is_block = || {
        module
            .decoration(
                module.without_arrays(module.content_type(variable.id)),
                Decoration::Block,
            )
            .is_some()
    };
    (!has_linkage && (is_placed || matches!(class, Input | Output) && is_block())).then_some(true)
}

/// Starts with all of `members` in one class, and splits classes until each holds only equals.
fn refine(module: &Module, members: &[(Inst, Shape)], classes: &mut [u32]) -> Result<()> {
    let Some(&(first, _)) = members.first() else {
        return Ok(());
    };
    for (inst, _) in members {
        classes[inst.id.index()] = first.id.0;
    }
    // A round tells apart what differs one level further down. Long chains must not take long.
    let rounds = (4 * MAX_NESTING as usize).min(32 + 200_000 / members.len());
    for _ in 0..rounds {
        let keys = Keys {
            module,
            arena: &module.arena,
            factors: as_factors(&module.is_id),
            classes,
        };
        let mut table = Table::new();
        let class_of = |&(inst, shape): &(Inst, Shape)| {
            table.intern(keys.hash(inst, shape), inst.id, |other| {
                keys.same(inst, module.def(other), shape)
            })
        };
        let next: Vec<Id> = members.iter().map(class_of).collect();
        let mut settled = true;
        for ((inst, _), class) in members.iter().zip(next) {
            settled &= std::mem::replace(&mut classes[inst.id.index()], class.0) == class.0;
        }
        if settled {
            for (inst, _) in members {
                if classes[inst.id.index()] == inst.id.0 {
                    classes[inst.id.index()] = 0;
                }
            }
            return Ok(());
        }
    }
    let message =
        format!("recursive types differ only past a depth of {rounds}, the limit for this many");
    Err(Diagnostic::new(ErrorKind::Limit, message)
        .at(module.location(first.id))
        .into())
}

/// `OpCopyLogical` must change the type, which it no longer does if its two types became one.
fn repair_logical_copies(module: &mut Module) {
    if module.version < crate::base::Version::V1_4 {
        return;
    }
    let mut functions = std::mem::take(&mut module.functions);
    for inst in functions.iter_mut().flat_map(|function| &mut function.body) {
        if matches!(inst.op, Op::CopyLogical)
            && module.id(*inst, 1) == module.type_of(module.id(*inst, 3))
        {
            *inst = module.with_opcode(*inst, Op::CopyObject);
        }
    }
    module.functions = functions;
}
