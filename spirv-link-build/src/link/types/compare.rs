//! Compares two types by structure, and makes them one.

use std::collections::{BTreeSet, HashSet};

use spirv::{Decoration, Op};

use crate::link::merges::Merges;
use crate::module::grammar::{self, Class};
use crate::module::{Id, Inst, Module, decoration_of};

/// How alike two types must be. Names count only where members have changed places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::link) enum Likeness {
    /// The same in memory, so that one can stand for the other.
    Layout,
    /// Holding the same values, so that one converts to the other.
    Values,
}

/// Decorations that promise something to the compiler. Leaving one off is always safe.
fn is_promise(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(
        kind,
        RelaxedPrecision | NonWritable | NonReadable | Restrict | RestrictPointer
    )
}

/// Decorations that ask the compiler for care. Adding one is always safe.
fn is_precaution(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(kind, Coherent | Volatile | Aliased | Invariant)
}

/// Decorations that describe one declaration and say nothing of another.
fn is_remark(kind: Decoration) -> bool {
    use Decoration::*;
    matches!(
        kind,
        LinkageAttributes
            | UserSemantic
            | UserTypeGOOGLE
            | Alignment
            | MaxByteOffset
            | FuncParamAttr
            | AliasedPointer
    )
}

fn spelling(module: &Module, inst: Inst) -> Option<Vec<u32>> {
    let (member, kind, parameters) = decoration_of(inst.op, module.words(inst))?;
    Some([&[kind, member.unwrap_or(u32::MAX)], parameters].concat())
}

/// The decorations of `id` on which two declarations of one thing must agree. Each starts with
/// its kind.
pub(in crate::link) fn hard_decorations(module: &Module, id: Id) -> BTreeSet<Vec<u32>> {
    let is_soft = |kind| is_promise(kind) || is_precaution(kind) || is_remark(kind);
    let hard = module
        .attached(id)
        .filter(|&inst| !module.decoration_kind(inst).is_some_and(is_soft));
    hard.filter_map(|inst| spelling(module, inst)).collect()
}

/// If `a` and `b` are alike: the pairs of types within them that must be unified.
pub(in crate::link) fn compare(
    module: &Module,
    a: Id,
    b: Id,
    likeness: Likeness,
) -> Option<Vec<[Id; 2]>> {
    let mut pairs = Vec::new();
    if a == b {
        return Some(pairs);
    }
    // A pair that is met again, through a pointer, is taken to be alike.
    let mut seen = HashSet::new();
    let mut pending = vec![[a, b]];
    while let Some([a, b]) = pending.pop() {
        if a == b || !seen.insert([a, b]) {
            continue;
        }
        let (x, y) = (module.def(a), module.def(b));
        let (of_x, of_y) = (module.words(x), module.words(y));
        if x.op != y.op || of_x.len() != of_y.len() {
            return None;
        }
        if grammar::info(x.op).class != Class::Type {
            // A length, which one compiler writes signed and another unsigned.
            if x.op == Op::Constant && module.constant_bits(a) == module.constant_bits(b) {
                continue;
            }
            return None;
        }
        // Only structs and arrays can be taken apart and put together again.
        if likeness == Likeness::Values && !matches!(x.op, Op::TypeStruct | Op::TypeArray) {
            pairs.extend(compare(module, a, b, Likeness::Layout)?);
            continue;
        }
        if x.op == Op::TypeStruct && is_reordered(module, a, b) {
            return None;
        }
        if likeness == Likeness::Layout {
            if hard_decorations(module, a) != hard_decorations(module, b) {
                return None;
            }
            pairs.push([a, b]);
        }
        for index in 2..of_x.len() {
            match [module.id(x, index), module.id(y, index)] {
                [Id::NONE, _] | [_, Id::NONE] if of_x[index] != of_y[index] => return None,
                [Id::NONE, _] => {}
                operands => pending.push(operands),
            }
        }
    }
    Some(pairs)
}

/// Whether two structs have one member name in different places. Their authors mean one member.
pub(in crate::link) fn is_reordered(module: &Module, a: Id, b: Id) -> bool {
    let members = |ty| {
        let named = module
            .attached(ty)
            .filter(|&inst| inst.op == Op::MemberName && module.word(inst, 3) != 0);
        named.map(|inst| (&module.words(inst)[3..], module.word(inst, 2)))
    };
    let of_a: BTreeSet<(&[u32], u32)> = members(a).collect();
    members(b).any(|(name, place)| {
        !of_a.contains(&(name, place)) && of_a.range((name, 0)..=(name, u32::MAX)).next().is_some()
    })
}

/// Makes each pair one type, with the names of the earlier input.
pub(in crate::link) fn unify(module: &mut Module, merges: &mut Merges, pairs: &[[Id; 2]]) {
    for pair in pairs {
        let [a, b] = pair.map(|id| merges.find(id));
        if a != b {
            let (kept, gone) = (a.min(b), a.max(b));
            reconcile_promises(module, kept, gone);
            if module.name(kept).is_none() {
                module.retain_attached(kept, |_, inst| {
                    !matches!(inst.op, Op::Name | Op::MemberName)
                });
                module.copy_attached(gone, kept, |_, inst| {
                    matches!(inst.op, Op::Name | Op::MemberName)
                });
            }
            merges.merge(gone, kept);
            merges.types_changed = true;
        }
    }
}

/// Leaves `kept` with the promises that both make and the precautions that either asks for.
pub(in crate::link) fn reconcile_promises(module: &mut Module, kept: Id, gone: Id) {
    let spellings = |id| {
        module
            .attached(id)
            .filter_map(|inst| spelling(module, inst))
            .collect::<BTreeSet<_>>()
    };
    let (of_kept, of_gone) = (spellings(kept), spellings(gone));
    if of_kept == of_gone {
        return;
    }
    let is_in = |set: &BTreeSet<_>, module: &Module, inst| {
        spelling(module, inst).is_some_and(|own| set.contains(&own))
    };
    module.retain_attached(kept, |module, inst| {
        !module.decoration_kind(inst).is_some_and(is_promise) || is_in(&of_gone, module, inst)
    });
    module.copy_attached(gone, kept, |module, inst| {
        module.decoration_kind(inst).is_some_and(is_precaution) && !is_in(&of_kept, module, inst)
    });
}
