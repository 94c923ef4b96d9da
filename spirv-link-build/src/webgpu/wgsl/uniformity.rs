//! naga's reader passes built-ins through private variables, which a browser takes to differ between
//! invocations. It then refuses a barrier that depends on `workgroup_id`. So the built-ins that are
//! the same for a whole workgroup go through parameters.

use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, GlobalVariable, Handle,
    LocalVariable, Span, Statement,
};

use super::ir::blocks_mut;
use crate::base::Set;
use crate::webgpu::check::Loaded;

pub(super) fn pass_as_parameters(Loaded { module, info }: &mut Loaded) {
    let copied = module
        .entry_points
        .iter()
        .flat_map(|it| copies(&it.function));
    for variable in Set::from_iter(copied.map(|it| it.0)) {
        let GlobalVariable { name, ty, .. } = module.global_variables[variable].clone();
        let mut users = Set::new();
        // A function comes after those that it calls.
        for (handle, function) in module.functions.iter_mut() {
            if info[handle][variable].is_empty() {
                continue;
            }
            users.insert(handle);
            let position = Expression::FunctionArgument(function.arguments.len() as u32);
            function.arguments.push(FunctionArgument {
                name: None,
                ty,
                binding: None,
            });
            let value = function.expressions.append(position, Span::UNDEFINED);
            let local = function.local_variables.append(
                LocalVariable {
                    name: name.clone(),
                    ty,
                    init: None,
                },
                Span::UNDEFINED,
            );
            for (_, expression) in function
                .expressions
                .iter_mut()
                .filter(|it| *it.1 == Expression::GlobalVariable(variable))
            {
                *expression = Expression::LocalVariable(local);
            }
            let pointer = function
                .expressions
                .append(Expression::LocalVariable(local), Span::UNDEFINED);
            function.body.splice(
                0..0,
                Block::from_vec(vec![Statement::Store { pointer, value }]),
            );
            pass(&mut function.body, &users, value);
        }
        for function in module.entry_points.iter_mut().map(|it| &mut it.function) {
            if let Some((_, value)) = copies(function).into_iter().find(|it| it.0 == variable) {
                pass(&mut function.body, &users, value);
            }
        }
    }
}

/// Each variable that an entry point stores a uniform built-in in, with the stored value.
fn copies(function: &Function) -> Vec<(Handle<GlobalVariable>, Handle<Expression>)> {
    let each = function.body.iter().filter_map(|statement| {
        let &Statement::Store { pointer, value } = statement else {
            return None;
        };
        let argument = match function.expressions[value] {
            Expression::As { expr, .. } => expr,
            _ => value,
        };
        let (&Expression::GlobalVariable(variable), &Expression::FunctionArgument(at)) = (
            &function.expressions[pointer],
            &function.expressions[argument],
        ) else {
            return None;
        };
        let binding = &function.arguments[at as usize].binding;
        matches!(
            binding,
            Some(Binding::BuiltIn(
                BuiltIn::WorkGroupId | BuiltIn::NumWorkGroups
            ))
        )
        .then_some((variable, value))
    });
    each.collect()
}

fn pass(block: &mut Block, users: &Set<Handle<Function>>, value: Handle<Expression>) {
    for statement in block.iter_mut() {
        match statement {
            Statement::Call {
                function,
                arguments,
                ..
            } => arguments.extend(users.contains(function).then_some(value)),
            _ => blocks_mut(statement)
                .into_iter()
                .for_each(|inner| pass(inner, users, value)),
        }
    }
}
