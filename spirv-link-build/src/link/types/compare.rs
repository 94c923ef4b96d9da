//! Compares two types by structure, and makes them one.

use spirv::{Decoration, Op};

use crate::base::Set;
use crate::link::Merges;
use crate::module::grammar::{self, Class};
use crate::module::{Decorate, Id, Inst, Module};

/// How alike two types must be. Names count only where members have changed places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::link) enum Equality {
    /// They have the same memory layout, so one can replace the other.
    Layout,
    /// They hold the same values, so one can be converted to the other.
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
fn is_informative(kind: Decoration) -> bool {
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

/// The decorations of `id` on which two declarations of one thing must agree.
pub(in crate::link) fn strict_decorations(module: &Module, id: Id) -> Set<Decorate<'_>> {
    let is_soft = |kind| is_promise(kind) || is_precaution(kind) || is_informative(kind);
    let all = module.decorations(id);
    all.filter(|it| !it.known().is_some_and(is_soft)).collect()
}

/// If `a` and `b` are equivalent, returns the pairs of types within them that must be merged.
pub(in crate::link) fn compare(
    module: &Module,
    a: Id,
    b: Id,
    equality: Equality,
) -> Option<Vec<[Id; 2]>> {
    let mut pairs = Vec::new();
    if a == b {
        return Some(pairs);
    }
    // A pair that is met again, through a pointer, is taken to be alike.
    let mut seen = Set::new();
    let mut pending = vec![[a, b]];
    while let Some([a, b]) = pending.pop() {
        if a == b || !seen.insert([a, b]) {
            continue;
        }
        let (x, y) = (module.def(a), module.def(b));
        if x.op != y.op || module.operand_flags(x) != module.operand_flags(y) {
            return None;
        }
        if grammar::info(x.op).class != Class::Type {
            // This is an array's length, which one compiler writes signed and another unsigned.
            if x.op == Op::Constant && module.constant_bits(a) == module.constant_bits(b) {
                continue;
            }
            return None;
        }
        // Only structs and arrays can be taken apart and put together again.
        if equality == Equality::Values && !matches!(x.op, Op::TypeStruct | Op::TypeArray) {
            let can_cast = || module.address_same_memory(a, b).then(Vec::new);
            pairs.extend(compare(module, a, b, Equality::Layout).or_else(can_cast)?);
            continue;
        }
        if x.op == Op::TypeStruct && is_reordered(module, a, b) {
            return None;
        }
        if equality == Equality::Layout {
            if strict_decorations(module, a) != strict_decorations(module, b) {
                return None;
            }
            pairs.push([a, b]);
        }
        let words = module.operand_words(x).iter().zip(module.operand_words(y));
        for ((&of_a, &of_b), &is_id) in words.zip(module.operand_flags(x)) {
            if is_id {
                pending.push([Id(of_a), Id(of_b)]);
            } else if of_a != of_b {
                return None;
            }
        }
    }
    Some(pairs)
}

/// Whether two structs have a member name at different positions, so that merging would mix them up.
pub(in crate::link) fn is_reordered(module: &Module, a: Id, b: Id) -> bool {
    let members = |ty| {
        let named = module.member_names(ty).filter(|(_, name)| *name != [0]);
        named.map(|(place, name)| (name, place))
    };
    let of_a: Set<(&[u32], u32)> = members(a).collect();
    members(b).any(|(name, place)| {
        !of_a.contains(&(name, place))
            && of_a
                .iter_from(&(name, 0))
                .next()
                .is_some_and(|it| it.0 == name)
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
                module.retain_attached(kept, |_, inst| !inst.is_name());
                module.copy_attached(gone, kept, |_, inst| inst.is_name());
            }
            merges.merge(gone, kept);
            merges.types_changed = true;
        }
    }
}

/// Leaves `kept` with the promises that both make and the precautions that either asks for.
pub(in crate::link) fn reconcile_promises(module: &mut Module, kept: Id, gone: Id) {
    // The decorations of `id` that `is_of_sort` accepts and `other` lacks.
    let unshared = |id, other, is_of_sort: fn(Decoration) -> bool| {
        let mut own = module
            .attached(id)
            .filter(|&inst| module.decoration_kind(inst).is_some_and(is_of_sort))
            .peekable();
        let others = Set::from_iter(own.peek().iter().flat_map(|_| module.decorations(other)));
        let is_shared = |inst| {
            module
                .as_decoration(inst)
                .is_some_and(|it| others.contains(&it))
        };
        Set::from_iter(
            own.filter(|&inst| !is_shared(inst))
                .map(|inst: Inst| inst.start),
        )
    };
    let (broken, asked) = (
        unshared(kept, gone, is_promise),
        unshared(gone, kept, is_precaution),
    );
    if !broken.is_empty() || !asked.is_empty() {
        module.retain_attached(kept, |_, inst| !broken.contains(&inst.start));
        module.copy_attached(gone, kept, |_, inst| asked.contains(&inst.start));
    }
}

/// Whether two image types differ only in that one says "depth", as WGSL can and GLSL cannot.
pub(in crate::link) fn differ_in_depth(module: &Module, a: Id, b: Id) -> bool {
    let [a, b] = [a, b].map(|ty| match module.operand_words(module.def(ty)) {
        [component, dim, depth, rest @ ..] if module.def(ty).op == Op::TypeImage => {
            Some((depth, (component, dim, rest)))
        }
        _ => None,
    });
    a.zip(b).is_some_and(|(a, b)| a.0 != b.0 && a.1 == b.1)
}
