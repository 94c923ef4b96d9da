//! Walks over naga's modules.

use naga::{Block, Expression, Function, GlobalVariable, Handle, Module, Statement};

use crate::base::Set;

pub(crate) fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entries = module.entry_points.iter_mut().map(|it| &mut it.function);
    module.functions.iter_mut().map(|it| it.1).chain(entries)
}

pub(crate) fn blocks_mut(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If {
            accept: first,
            reject: second,
            ..
        }
        | Statement::Loop {
            body: first,
            continuing: second,
            ..
        } => vec![first, second],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|it| &mut it.body).collect(),
        _ => Vec::new(),
    }
}

/// The functions that `function` calls directly.
pub(crate) fn callees(function: &Function) -> Set<Handle<Function>> {
    let (mut found, mut pending) = (Set::new(), vec![&function.body]);
    while let Some(block) = pending.pop() {
        for statement in block {
            match statement {
                Statement::Call { function, .. } => drop(found.insert(*function)),
                Statement::Block(block) => pending.push(block),
                Statement::If {
                    accept: first,
                    reject: second,
                    ..
                }
                | Statement::Loop {
                    body: first,
                    continuing: second,
                    ..
                } => pending.extend([first, second]),
                Statement::Switch { cases, .. } => pending.extend(cases.iter().map(|it| &it.body)),
                _ => {}
            }
        }
    }
    found
}

/// The variables that `function` itself names. WGSL counts these as used, though naga may not.
pub(crate) fn named_variables(function: &Function) -> impl Iterator<Item = Handle<GlobalVariable>> {
    function
        .expressions
        .iter()
        .filter_map(|(_, expression)| match *expression {
            Expression::GlobalVariable(variable) => Some(variable),
            _ => None,
        })
}

/// The variables that `function` names, directly or not.
pub(super) fn reached_variables(
    module: &Module,
    function: &Function,
) -> Set<Handle<GlobalVariable>> {
    let (mut found, mut seen, mut pending) = (Set::new(), Set::new(), vec![function]);
    while let Some(function) = pending.pop() {
        found.extend(named_variables(function));
        pending.extend(
            callees(function)
                .into_iter()
                .filter(|&it| seen.insert(it))
                .map(|it| &module.functions[it]),
        );
    }
    found
}

/// The type of a resource, or of each element if it is an array of resources.
pub(super) fn resource_type(module: &Module, variable: &GlobalVariable) -> Handle<naga::Type> {
    match module.types[variable.ty].inner {
        naga::TypeInner::BindingArray { base, .. } => base,
        _ => variable.ty,
    }
}
