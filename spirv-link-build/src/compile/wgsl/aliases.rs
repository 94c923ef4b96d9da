//! naga makes a new type for each alias, and then treats `array<Level, 4>` and `array<f32, 4>` as
//! different. So every use of a type is redirected to the first type that equals it.

use naga::{Arena, Expression, FastHashMap, Handle, Module, Type, TypeInner};

use crate::webgpu::ir::functions_mut;

pub(super) fn unify(module: &mut Module) {
    let is_alias = |ty: &Type| ty.name.is_some() && !matches!(ty.inner, TypeInner::Struct { .. });
    if !module.types.iter().any(|(_, ty)| is_alias(ty)) {
        return;
    }
    let firsts = firsts(module);
    let redirect = |ty: &mut Handle<Type>| *ty = firsts[ty.index()];
    let in_expressions = |expressions: &mut Arena<Expression>| {
        for (_, expression) in expressions.iter_mut() {
            if let Expression::Compose { ty, .. }
            | Expression::ZeroValue(ty)
            | Expression::WorkGroupUniformLoadResult { ty } = expression
            {
                redirect(ty);
            }
        }
    };
    let constants = module.constants.iter_mut().map(|it| &mut it.1.ty);
    let variables = module.global_variables.iter_mut().map(|it| &mut it.1.ty);
    constants.chain(variables).for_each(redirect);
    in_expressions(&mut module.global_expressions);
    for function in functions_mut(module) {
        let arguments = function.arguments.iter_mut().map(|it| &mut it.ty);
        let result = function.result.iter_mut().map(|it| &mut it.ty);
        let locals = function.local_variables.iter_mut().map(|it| &mut it.1.ty);
        arguments.chain(result).chain(locals).for_each(redirect);
        in_expressions(&mut function.expressions);
    }
}

/// Maps each type's index to the first equal type, whose own parts are redirected too.
fn firsts(module: &mut Module) -> Vec<Handle<Type>> {
    let (mut firsts, mut by_contents) = (Vec::<Handle<Type>>::new(), FastHashMap::default());
    for handle in Vec::from_iter(module.types.iter().map(|it| it.0)) {
        let mut ty = module.types[handle].clone();
        match &mut ty.inner {
            TypeInner::Array { base, .. }
            | TypeInner::Pointer { base, .. }
            | TypeInner::BindingArray { base, .. } => *base = firsts[base.index()],
            TypeInner::Struct { members, .. } => members
                .iter_mut()
                .for_each(|it| it.ty = firsts[it.ty.index()]),
            _ => {}
        }
        let name = ty
            .name
            .clone()
            .filter(|_| matches!(ty.inner, TypeInner::Struct { .. }));
        let first = *by_contents
            .entry((name, ty.inner.clone()))
            .or_insert(handle);
        firsts.push(first);
        if first == handle && ty != module.types[handle] {
            // The arena cannot hold a type twice, so a later duplicate is renamed.
            if let Some(later) = module.types.get(&ty) {
                let name = Some(format!("spirv_link_type{}", later.index()));
                module.types.replace(later, Type { name, ..ty.clone() });
            }
            module.types.replace(handle, ty);
        }
    }
    firsts
}
