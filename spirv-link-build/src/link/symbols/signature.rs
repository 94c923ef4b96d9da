//! Whether, and how, an export can stand for an import.

use spirv::{
    AddressingModel, Capability, Decoration, FunctionParameterAttribute, Op, StorageClass,
};

use crate::base::LinkOptions;
use crate::link::types::{Likeness, compare, hard_decorations};
use crate::module::{Direction, Id, Inst, Module};

/// How the two fit. Each holds the pairs of types that must become one for it.
pub(super) enum Fit {
    Same(Vec<[Id; 2]>),
    /// Once the callers cast their pointer arguments.
    Casts(Vec<[Id; 2]>),
    /// Through a function that converts between two conventions.
    Adapted(Vec<[Id; 2]>),
}

pub(super) enum Mismatch {
    Kind,
    Type,
    Decorations,
    Return,
    Count,
    /// Counted from 0.
    Parameter(usize),
    Direction(usize),
}

/// How far apart two signatures that fit are. The nearest overload wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    SameNames,
    /// Structs of the same members, under other names.
    OtherNames,
}

/// A parameter, as the source language sees it.
#[derive(Clone, Copy)]
pub(super) struct Parameter {
    /// The type in the signature.
    pub declared: Id,
    /// The type of the value that it carries.
    pub value: Id,
    /// If it is passed by pointer: into what.
    pub class: Option<StorageClass>,
    pub direction: Option<Direction>,
}

/// The return type and the parameter types.
fn types_of(module: &Module, function: Id) -> &[u32] {
    module
        .words(module.def(module.id(module.def(function), 4)))
        .get(2..)
        .unwrap_or(&[0])
}

pub(super) fn parameters(module: &Module, function: Id) -> Vec<Parameter> {
    let note = module.notes.get(&function);
    let parameters = types_of(module, function)[1..]
        .iter()
        .enumerate()
        .map(|(index, &ty)| {
            // A buffer address is a value.
            let pointer = module
                .pointer(Id(ty))
                .filter(|&(class, _)| class != StorageClass::PhysicalStorageBuffer);
            let stated = note.and_then(|note| note.direction(index));
            Parameter {
                declared: Id(ty),
                value: pointer.map_or(Id(ty), |(_, pointee)| pointee),
                class: pointer.map(|(class, _)| class),
                direction: match pointer {
                    None | Some((StorageClass::UniformConstant, _)) => Some(Direction::In),
                    _ => stated,
                },
            }
        });
    parameters.collect()
}

/// None if `export` is another overload. `adapts` allows for the conventions of source languages.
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
    Some((Distance::SameNames, fit))
}

/// The type of a function that has a name, its linkage and nothing else, as most do.
pub(super) fn only_type(module: &Module, id: Id) -> Option<Id> {
    let is_bare = |inst: Inst| {
        inst.op == Op::Name || module.word(inst, 2) == Decoration::LinkageAttributes as u32
    };
    let is_plain = module.def(id).op == Op::Function && module.attached(id).all(is_bare);
    (is_plain && !passing_attributes(module, id).any(|is_copied| is_copied))
        .then(|| module.id(module.def(id), 4))
}

fn same_decorations(module: &Module, a: Id, b: Id) -> Result<(), Mismatch> {
    if hard_decorations(module, a) == hard_decorations(module, b) {
        Ok(())
    } else {
        Err(Mismatch::Decorations)
    }
}

fn variables(module: &Module, import: Id, export: Id) -> Result<Fit, Mismatch> {
    let mut pairs = compare(
        module,
        module.type_of(import),
        module.type_of(export),
        Likeness::Layout,
    )
    .ok_or(Mismatch::Type)?;
    pairs.extend(
        compare(
            module,
            module.content_type(import),
            module.content_type(export),
            Likeness::Layout,
        )
        .ok_or(Mismatch::Type)?,
    );
    same_decorations(module, import, export).map(|()| Fit::Same(pairs))
}

fn explicit_functions(
    module: &Module,
    import: Id,
    export: Id,
    options: &LinkOptions,
) -> Result<Fit, Mismatch> {
    let (wanted, offered) = (types_of(module, import), types_of(module, export));
    if wanted.len() != offered.len() {
        return Err(Mismatch::Count);
    }
    let (mut pairs, mut casts) = (Vec::new(), false);
    for (index, (&a, &b)) in wanted.iter().zip(offered).enumerate() {
        match compare(module, Id(a), Id(b), Likeness::Layout) {
            Some(within) => pairs.extend(within),
            None if index == 0 => return Err(Mismatch::Return),
            None if options.allow_pointer_mismatch && can_cast(module, Id(a), Id(b)) => {
                casts = true
            }
            None => return Err(Mismatch::Parameter(index - 1)),
        }
    }
    same_decorations(module, import, export)?;
    let differs = passing_attributes(module, import)
        .zip(passing_attributes(module, export))
        .position(|(a, b)| a != b);
    match differs {
        Some(index) => Err(Mismatch::Direction(index)),
        None if casts => Ok(Fit::Casts(pairs)),
        None => Ok(Fit::Same(pairs)),
    }
}

/// For each parameter of a kernel function: whether the callee gets a copy of the pointee.
fn passing_attributes(module: &Module, function: Id) -> impl Iterator<Item = bool> {
    // As it was read, a function's parameters follow it.
    let mut rest = &module.arena[module.def(function).end as usize..];
    let head = std::iter::from_fn(move || rest.split_off(..*rest.first()? as usize >> 16));
    let has_op = |words: &[u32], op| {
        words
            .first()
            .is_some_and(|first| first & 0xFFFF == op as u32)
    };
    let head = head.take_while(move |words| {
        module.has_capability(Capability::Kernel)
            && !has_op(words, Op::Label)
            && !has_op(words, Op::FunctionEnd)
    });
    head.filter(move |words| has_op(words, Op::FunctionParameter))
        .map(|parameter| {
            let copied = [
                Decoration::FuncParamAttr as u32,
                FunctionParameterAttribute::ByVal as u32,
            ];
            module
                .attached(Id(parameter[2]))
                .any(|inst| inst.op == Op::Decorate && module.words(inst)[2..] == copied)
        })
}

/// `OpBitcast` keeps the storage class, and takes no logical pointer.
fn can_cast(module: &Module, a: Id, b: Id) -> bool {
    let [a, b] = [a, b].map(|ty| module.def(ty));
    let is_pointer = |op| matches!(op, Op::TypePointer | Op::TypeUntypedPointerKHR);
    let is_physical = module.word(a, 2) == StorageClass::PhysicalStorageBuffer as u32
        || matches!(
            AddressingModel::from_u32(module.addressing),
            Some(AddressingModel::Physical32 | AddressingModel::Physical64)
        );
    is_pointer(a.op) && is_pointer(b.op) && module.word(a, 2) == module.word(b, 2) && is_physical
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
    let (mut pairs, mut adapted, mut distance) = (Vec::new(), false, Distance::SameNames);
    // Types that only need other names become one; the rest are converted.
    let mut carry = |a: Id, b: Id| {
        let within = compare(module, a, b, Likeness::Layout).or_else(|| {
            adapted = true;
            compare(module, a, b, Likeness::Values)
        });
        within.map(|within| pairs.extend(within))
    };
    for (a, b) in wanted.iter().zip(&offered) {
        if !differ_in_depth(module, a.value, b.value) {
            carry(a.value, b.value)?;
        }
        if a.value != b.value && module.describe_type(a.value) != module.describe_type(b.value) {
            distance = Distance::OtherNames;
        }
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
    Some((
        distance,
        Ok(if adapted {
            Fit::Adapted(pairs)
        } else {
            Fit::Same(pairs)
        }),
    ))
}

/// Whether two image types differ only in that one says "depth", as WGSL can and GLSL cannot.
pub(super) fn differ_in_depth(module: &Module, a: Id, b: Id) -> bool {
    const DEPTH: usize = 4;
    let [a, b] = [a, b].map(|ty| module.def(ty));
    a.op == Op::TypeImage
        && b.op == Op::TypeImage
        && (2..10).all(|at| (module.word(a, at) == module.word(b, at)) != (at == DEPTH))
}

fn directions_agree(a: Option<Direction>, b: Option<Direction>) -> bool {
    use Direction::{In, Pointer};
    match (a, b) {
        (None, _) | (_, None) => true,
        (Some(Pointer), Some(other)) | (Some(other), Some(Pointer)) => other != In,
        _ => a == b,
    }
}
