//! Makes one variable of two, of which one declares more elements or members than the other.
//!
//! glslang sizes an array such as `textures[]` or `gl_ClipDistance` by the indices that a file uses,
//! and a stage may leave out the last members of a block.

use std::cmp::Ordering;

use super::{absorb, decorations_agree, names_agree, shared_limits};
use crate::analysis::Defaults;
use crate::base::{Map, Result};
use crate::link::types::{
    Equality, Merges, compare, reconcile_promises, strict_decorations, unify,
};
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

/// Merges the second resource of each pair into the first where possible. Returns whether any was.
pub(crate) fn join_resources(module: &mut Module, pairs: &[[Id; 2]]) -> Result<bool> {
    let (mut merges, mut widener) = (Merges::new(module), Widener::default());
    for &[kept, gone] in pairs {
        if names_agree(module, kept, gone) {
            widener.merge(module, &mut merges, [kept, gone], |_| true);
        }
    }
    let changed = !merges.is_empty();
    merges.apply(module).map(|()| changed)
}

/// How two types compare when one is a prefix of the other.
struct Overlap {
    size: Ordering,
    /// How many indices lead to parts that are the same in both.
    depth: usize,
    /// The types that must become one.
    pairs: Vec<[Id; 2]>,
}

#[derive(Default)]
pub(in crate::link) struct Widener {
    /// The fewest indices that any use of each variable has. This is computed on first need.
    depths: Option<Map<Id, usize>>,
}

impl Widener {
    /// Gives `kept` the larger type, and merges `gone` into it. `allows` is told how the size of `kept`
    /// compares with that of `gone`. Returns whether they are one.
    pub fn merge(
        &mut self,
        module: &mut Module,
        merges: &mut Merges,
        pair: [Id; 2],
        allows: impl Fn(Ordering) -> bool,
    ) -> bool {
        let [kept, gone] = pair.map(|id| merges.find(id));
        let [of_kept, of_gone] = [kept, gone].map(|id| module.content_type(id));
        let class = module
            .storage_class(kept)
            .filter(|&class| module.is_in(gone, class));
        let (Some(class), Some(overlap)) = (class, overlap(module, of_kept, of_gone)) else {
            return false;
        };
        let depths = self.depths.get_or_insert_with(|| depths(module, merges));
        let [a, b] = [kept, gone].map(|id| *depths.get(&id).unwrap_or(&usize::MAX));
        let grows = overlap.size.is_lt();
        let is_used_whole = if grows { a } else { b } < overlap.depth;
        let has_value = [kept, gone]
            .iter()
            .any(|&id| module.initializer(id).is_some());
        if kept == gone
            || is_used_whole
            || has_value
            || !allows(overlap.size)
            || !decorations_agree(module, kept, gone)
        {
            return kept == gone;
        }
        depths.insert(kept, a.min(b));
        let limits = shared_limits(module, kept, gone);
        unify(module, merges, &overlap.pairs);
        let [small, large] = if grows { [kept, gone] } else { [gone, kept] };
        reconcile_promises(
            module,
            module.element_type(large),
            module.element_type(small),
        );
        if grows {
            Editor::new(module).retype(kept, class, of_gone);
            module.share_requirements(gone, kept);
        }
        merges.types_changed = true;
        absorb(module, merges, [kept, gone], limits);
        true
    }
}

fn depths(module: &Module, merges: &Merges) -> Map<Id, usize> {
    let mut depths = Map::new();
    for inst in module.code().filter(|inst| !inst.is_extended()) {
        let depth = match module.view(inst) {
            View::AccessChain { indices, .. } => indices.count(),
            _ => 0,
        };
        for id in module
            .used_ids(inst)
            .filter(|&id| module.def(id).is_variable())
        {
            let least = depths.entry(merges.find(id)).or_insert(depth);
            *least = depth.min(*least);
        }
    }
    depths
}

fn overlap(module: &Module, a: Id, b: Id) -> Option<Overlap> {
    if let Some(pairs) = compare(module, a, b, Equality::Layout) {
        return Some(Overlap {
            size: Ordering::Equal,
            depth: 0,
            pairs,
        });
    }
    match [a, b].map(|ty| module.view_of(ty)) {
        [
            View::TypeArray { element, length },
            View::TypeArray {
                element: other,
                length: other_length,
            },
        ] if module.array_stride(a) == module.array_stride(b) => {
            let inner = overlap(module, element, other)?;
            let value = |id| {
                module
                    .constant_bits(id)
                    .or_else(|| Defaults::new(module).bits(id))
            };
            let [own, others] = [length, other_length].map(|id| id.map_or(Some(u64::MAX), value));
            let size = own?.cmp(&others?);
            let agrees = size.is_eq() || inner.size != size.reverse();
            agrees.then_some(Overlap {
                size: size.then(inner.size),
                depth: inner.depth + 1,
                ..inner
            })
        }
        [
            View::TypeStruct { members },
            View::TypeStruct { members: others },
        ] if module.is_block(a) => {
            let common = members.count().min(others.count()) as u32;
            let [own, theirs] = [a, b].map(|block| {
                let mut decorations = strict_decorations(module, block);
                decorations.retain(|it| it.member.is_none_or(|at| at < common));
                (
                    decorations,
                    Map::from_iter(module.member_names(block).filter(|it| it.0 < common)),
                )
            });
            // Only their names show that the first members mean the same.
            (own == theirs && own.1.len() == common as usize).then_some(())?;
            let pairs = members
                .zip(others)
                .map(|(a, b)| compare(module, a, b, Equality::Layout));
            Some(Overlap {
                size: members.count().cmp(&others.count()),
                depth: 1,
                pairs: pairs.collect::<Option<Vec<_>>>()?.concat(),
            })
        }
        _ => None,
    }
}
