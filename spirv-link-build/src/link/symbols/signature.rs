//! Whether, and how, an export can stand for an import.

use spirv::{
    AddressingModel, Capability, Decoration, FunctionParameterAttribute, Op, StorageClass,
};

use crate::analysis::parameters;
use crate::base::{LinkOptions, Set};
use crate::link::types::{Equality, compare, differ_in_depth, strict_decorations};
use crate::module::{Direction, Id, Inst, Module, View};

/// How an export matches an import, and the pairs of types that must be merged for that.
pub(super) struct Fit(pub Call, pub Vec<[Id; 2]>);

#[derive(PartialEq)]
pub(super) enum Call {
    Direct,
    /// The callers must cast their pointer arguments.
    Cast,
    /// An adapter function must convert between two calling conventions.
    Adapted,
}

pub(super) enum Mismatch {
    Kind,
    Type,
    Decorations,
    Return,
    Count,
    Parameter(usize),
    Direction(usize),
}

/// How far apart two signatures that fit are. The nearest overload wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    Exact,
    /// Structs of the same names and member types, whose members have other names.
    MembersRenamed,
    /// Structs of the same member types, under other names.
    StructRenamed,
}

/// Returns `None` if `export` is another overload. `adapts` allows an adapter between the two.
pub(super) fn fit(
    module: &Module,
    import: Id,
    export: Id,
    adapts: bool,
    options: &LinkOptions,
) -> Option<(Distance, Result<Fit, Mismatch>)> {
    let (wanted, offered) = (module.def(import), module.def(export));
    let fit = if wanted.op != offered.op {
        Err(Mismatch::Kind)
    } else if wanted.is_variable() {
        variables(module, import, export)
    } else if adapts {
        return source_functions(module, import, export);
    } else {
        explicit_functions(module, import, export, options)
    };
    Some((Distance::Exact, fit))
}

/// The type of a function that has no decoration but its linkage, which is the common case.
pub(super) fn only_type(module: &Module, id: Id) -> Option<Id> {
    let is_bare =
        |inst: Inst| inst.op == Op::Name || module.applies(inst, Decoration::LinkageAttributes);
    let is_plain = module.def(id).op == Op::Function && module.attached(id).all(is_bare);
    (is_plain && !passing_attributes(module, id).any(|is_copied| is_copied))
        .then(|| module.signature(id))
}

fn same_decorations(module: &Module, a: Id, b: Id) -> Result<(), Mismatch> {
    if strict_decorations(module, a) == strict_decorations(module, b) {
        Ok(())
    } else {
        Err(Mismatch::Decorations)
    }
}

fn variables(module: &Module, import: Id, export: Id) -> Result<Fit, Mismatch> {
    let mut pairs = Vec::new();
    for type_of in [Module::type_of, Module::content_type] {
        let [a, b] = [import, export].map(|id| type_of(module, id));
        pairs.extend(compare(module, a, b, Equality::Layout).ok_or(Mismatch::Type)?);
    }
    same_decorations(module, import, export).map(|()| Fit(Call::Direct, pairs))
}

fn explicit_functions(
    module: &Module,
    import: Id,
    export: Id,
    options: &LinkOptions,
) -> Result<Fit, Mismatch> {
    let [wanted, offered] = [import, export].map(|id| module.parameter_types(id));
    if wanted.count() != offered.count() {
        return Err(Mismatch::Count);
    }
    let [a, b] = [import, export].map(|id| module.type_of(id));
    let mut pairs = compare(module, a, b, Equality::Layout).ok_or(Mismatch::Return)?;
    let mut casts = false;
    for (index, (a, b)) in wanted.zip(offered).enumerate() {
        match compare(module, a, b, Equality::Layout) {
            Some(within) => pairs.extend(within),
            None if options.allow_pointer_mismatch && can_cast(module, a, b) => casts = true,
            None => return Err(Mismatch::Parameter(index)),
        }
    }
    same_decorations(module, import, export)?;
    let differs = passing_attributes(module, import)
        .zip(passing_attributes(module, export))
        .position(|(a, b)| a != b);
    match differs {
        Some(index) => Err(Mismatch::Direction(index)),
        None if casts => Ok(Fit(Call::Cast, pairs)),
        None => Ok(Fit(Call::Direct, pairs)),
    }
}

/// For each parameter of a kernel function: whether the callee gets a copy of the pointee.
fn passing_attributes(module: &Module, function: Id) -> impl Iterator<Item = bool> {
    let is_kernel = module.has_capability(Capability::Kernel);
    let parameters = is_kernel.then(|| module.parameters_as_read(function));
    parameters.into_iter().flatten().map(|parameter| {
        let copied = Some(FunctionParameterAttribute::ByVal as u32);
        let mut all = module.decorations(parameter);
        all.any(|it| it.is(Decoration::FuncParamAttr) && it.value() == copied)
    })
}

/// `OpBitcast` keeps the storage class, and takes no logical pointer.
fn can_cast(module: &Module, a: Id, b: Id) -> bool {
    use AddressingModel::{Physical32, Physical64};
    let [
        View::TypePointer { storage, .. },
        View::TypePointer { storage: other, .. },
    ] = [a, b].map(|ty| module.view_of(ty))
    else {
        return false;
    };
    let is_physical = matches!(
        AddressingModel::from_u32(module.addressing),
        Some(Physical32 | Physical64)
    );
    storage == other && (is_physical || storage == Some(StorageClass::PhysicalStorageBuffer))
}

fn source_functions(
    module: &Module,
    import: Id,
    export: Id,
) -> Option<(Distance, Result<Fit, Mismatch>)> {
    let (wanted, offered) = (parameters(module, import), parameters(module, export));
    if wanted.len() != offered.len() {
        return None;
    }
    let (mut pairs, mut adapted, mut distance) = (Vec::new(), false, Distance::Exact);
    // Types that only need other names become one; the rest are converted.
    let mut carry = |a: Id, b: Id| {
        let within = compare(module, a, b, Equality::Layout).or_else(|| {
            adapted = true;
            compare(module, a, b, Equality::Values)
        });
        within.map(|within| pairs.extend(within))
    };
    for (a, b) in wanted.iter().zip(&offered) {
        if !differ_in_depth(module, a.value, b.value) {
            carry(a.value, b.value)?;
        }
        distance = distance.max(distance_between(module, a.value, b.value));
    }
    if carry(module.type_of(import), module.type_of(export)).is_none() {
        return Some((distance, Err(Mismatch::Return)));
    }
    for (index, (a, b)) in wanted.iter().zip(&offered).enumerate() {
        if !directions_agree(a.direction, b.direction) {
            return Some((distance, Err(Mismatch::Direction(index))));
        }
        match b.class {
            _ if differ_in_depth(module, a.value, b.value) => adapted = true,
            _ if a.class == b.class => {}
            None | Some(StorageClass::Function | StorageClass::UniformConstant) => adapted = true,
            // Nothing can make a variable of such a class for one call.
            _ => return Some((distance, Err(Mismatch::Parameter(index)))),
        }
    }
    let call = if adapted { Call::Adapted } else { Call::Direct };
    Some((distance, Ok(Fit(call, pairs))))
}

/// Compares the names within two types that hold the same values.
pub(super) fn distance_between(module: &Module, a: Id, b: Id) -> Distance {
    let (mut distance, mut seen, mut pending) = (Distance::Exact, Set::new(), vec![[a, b]]);
    while let Some([a, b]) = pending.pop() {
        let [a, b] =
            [a, b].map(|ty| module.without_arrays(module.pointer(ty).map_or(ty, |it| it.1)));
        if a == b || module.def(a).op != Op::TypeStruct || !seen.insert([a, b]) {
            continue;
        }
        if module.name(a) != module.name(b) {
            return Distance::StructRenamed;
        }
        if !module.member_names(a).eq(module.member_names(b)) {
            distance = Distance::MembersRenamed;
        }
        let pairs = module.members(a).zip(module.members(b));
        pending.extend(pairs.map(<[Id; 2]>::from));
    }
    distance
}

fn directions_agree(a: Option<Direction>, b: Option<Direction>) -> bool {
    use Direction::{In, Pointer};
    match (a, b) {
        (None, _) | (_, None) => true,
        (Some(Pointer), Some(other)) | (Some(other), Some(Pointer)) => other != In,
        _ => a == b,
    }
}

/// Returns a note such as "`f(f32)` is imported by a.glsl:3".
pub(super) fn declared(module: &Module, verb: &str, id: Id) -> String {
    format!(
        "`{}` is {verb} by {}",
        module.spell_symbol(id, Module::describe_layout),
        module.location(id)
    )
}
