//! Rewrites calls that pass a pointer to part of a variable, as in `fill(&light.color)`.
//!
//! SPIR-V passes only whole variables, and naga's writer panics on the rest. WGSL forbids such a
//! pointer to alias anything that the callee writes, so a copy in and out means the same.

use naga::{
    AddressSpace, Arena, Block, Expression, Function, GlobalVariable, Handle, LocalVariable,
    Module, Range, Span, Statement, Type, TypeInner,
};

use crate::base::Map;
use crate::webgpu::ir::blocks_mut;

/// The pointee and address space of each pointer parameter, by function and position.
type Parameters = Map<(Handle<Function>, usize), (Handle<Type>, AddressSpace)>;

/// Returns whether it changed anything.
pub(super) fn pass_copies(module: &mut Module) -> bool {
    let mut parameters = Parameters::new();
    for (handle, function) in module.functions.iter() {
        for (at, argument) in function.arguments.iter().enumerate() {
            if let TypeInner::Pointer { base, space } = module.types[argument.ty].inner {
                parameters.insert((handle, at), (base, space));
            }
        }
    }
    if parameters.is_empty() {
        return false;
    }
    let entries = module.entry_points.iter_mut();
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    let mut changed = false;
    for function in functions.chain(entries.map(|entry| &mut entry.function)) {
        let before = function.expressions.len();
        let mut copier = Copier {
            parameters: &parameters,
            globals: &mut module.global_variables,
            locals: &mut function.local_variables,
            expressions: &mut function.expressions,
        };
        copier.block(&mut function.body);
        changed |= function.expressions.len() > before;
    }
    changed
}

struct Copier<'a> {
    parameters: &'a Parameters,
    globals: &'a mut Arena<GlobalVariable>,
    locals: &'a mut Arena<LocalVariable>,
    expressions: &'a mut Arena<Expression>,
}

impl Copier<'_> {
    fn block(&mut self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let mut copies = Vec::new();
            match &mut statement {
                Statement::Call {
                    function,
                    arguments,
                    ..
                } => {
                    for (at, argument) in arguments.iter_mut().enumerate() {
                        if let Expression::Access { .. } | Expression::AccessIndex { .. } =
                            self.expressions[*argument]
                            && let Some(&(ty, space)) = self.parameters.get(&(*function, at))
                        {
                            let whole = self.variable(ty, space, span);
                            let part = std::mem::replace(argument, whole);
                            self.copy(part, whole, block, span);
                            copies.push((whole, part));
                        }
                    }
                }
                _ => blocks_mut(&mut statement)
                    .into_iter()
                    .for_each(|inner| self.block(inner)),
            }
            block.push(statement, span);
            for (whole, part) in copies {
                self.copy(whole, part, block, span);
            }
        }
    }

    fn variable(
        &mut self,
        ty: Handle<Type>,
        space: AddressSpace,
        span: Span,
    ) -> Handle<Expression> {
        let (name, init) = (None, None);
        let pointer = if space == AddressSpace::Function {
            Expression::LocalVariable(self.locals.append(LocalVariable { name, ty, init }, span))
        } else {
            let variable = GlobalVariable {
                name,
                space,
                binding: None,
                ty,
                init,
                memory_decorations: naga::MemoryDecorations::empty(),
            };
            Expression::GlobalVariable(self.globals.append(variable, span))
        };
        self.expressions.append(pointer, span)
    }

    fn copy(
        &mut self,
        from: Handle<Expression>,
        to: Handle<Expression>,
        block: &mut Block,
        span: Span,
    ) {
        let load = Expression::Load { pointer: from };
        let value = self.expressions.append(load, span);
        block.push(Statement::Emit(Range::new_from_bounds(value, value)), span);
        block.push(Statement::Store { pointer: to, value }, span);
    }
}
