//! naga wraps a buffer's struct in a block with no name; glslang makes the struct itself the block.

use spirv::{Decoration, Op};

use crate::link::types::{Equality, Merges, compare, is_reordered, strict_decorations, unify};
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;

/// The struct that `block` holds, if it holds nothing else and has no name of its own.
pub(super) fn inner(module: &Module, block: Id) -> Option<Id> {
    let [only, second] = module.members(block).leading();
    let wraps = second == Id::NONE && module.def(only).op == Op::TypeStruct;
    let offset = || {
        module
            .member_decoration(block, 0, Decoration::Offset)?
            .value()
    };
    (wraps && module.name(block).is_none() && offset() == Some(0)).then_some(only)
}

/// If one variable wraps what the other holds, points the other's accesses through the wrapper.
/// Returns the two, the wrapping one first.
pub(super) fn reconcile(
    module: &mut Module,
    merges: &mut Merges,
    [a, b]: [Id; 2],
) -> Option<[Id; 2]> {
    let (wrapped, flat, pairs) = [[a, b], [b, a]].into_iter().find_map(|[wrapped, flat]| {
        let (held, block) = (
            inner(module, module.content_type(wrapped))?,
            module.content_type(flat),
        );
        let mut layout = strict_decorations(module, block);
        layout.retain(|it| !it.is(Decoration::Block));
        if layout != strict_decorations(module, held)
            || module.def(block).op != Op::TypeStruct
            || is_reordered(module, held, block)
        {
            return None;
        }
        let members = module.members(held).zip(module.members(block));
        let pairs: Option<Vec<_>> = members
            .map(|(x, y)| compare(module, x, y, Equality::Layout))
            .collect();
        Some((wrapped, flat, pairs?.concat()))
    })?;

    // Variables that were merged into it have its type too.
    let is_flat = |id: Id| merges.find(id) == flat;
    let indices = |module: &Module, inst: Inst| match module.view(inst) {
        View::AccessChain { base, indices } if is_flat(base) => {
            Some((base, Vec::from_iter(indices)))
        }
        _ => None,
    };
    let only_chains = module.code().all(|inst| match indices(module, inst) {
        Some((_, indices)) => (1..1020).contains(&indices.len()),
        None => inst.is_extended() || !module.used_ids(inst).any(is_flat),
    });
    only_chains.then_some(())?;
    let mut editor = Editor::new(module);
    let zero = editor.index(0);
    let rewritten = editor.rewrite(|editor, inst| match indices(editor, inst) {
        Some((base, indices)) => {
            editor.redefine(inst, inst.op, &[vec![base, zero], indices].concat())
        }
        None => Ok(false),
    });
    rewritten.ok()?;
    unify(module, merges, &pairs);
    Some([wrapped, flat])
}
