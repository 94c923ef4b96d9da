//! Checks that the stages of one pipeline mean the same by the push constants that they share.

use std::ops::Range;

use spirv::{Op, SourceLanguage, StorageClass};

use crate::analysis::{CallGraph, Defaults, FunctionIndex, MatrixLayout, Reach, members_of};
use crate::base::{Diagnostic, ErrorKind, Map, Stage};
use crate::module::{Id, Module, View};

/// No device has room for this many members, so a larger block is not checked.
const MOST_FIELDS: usize = 1024;

/// A member of a block, or of a struct in it, that is no struct itself.
struct Field {
    name: String,
    ty: Id,
    bytes: Range<u64>,
    /// The distance between the elements of an array, or between the vectors of a matrix.
    stride: Option<u32>,
    /// Whether a matrix is row-major. This is known only for GLSL, since Slang and HLSL transpose their matrices in SPIR-V.
    is_row_major: Option<bool>,
    is_read: bool,
}

struct Block {
    variable: Id,
    stage: Stage,
    fields: Vec<Field>,
}

pub(super) fn mismatches(module: &Module, graph: &CallGraph) -> Vec<Diagnostic> {
    if module.variables_in(StorageClass::PushConstant).len() < 2 {
        return Vec::new();
    }
    let mut counts = Map::<Stage, usize>::new();
    for entry in &module.entry_points {
        *counts.entry(entry.stage).or_default() += 1;
    }
    // Where a graphics stage has several entry points, only the application knows which go together.
    let is_paired =
        |stage: Stage| stage.is_ray_tracing() || stage.is_graphics() && counts[&stage] == 1;
    let (functions, defaults) = (FunctionIndex::new(module), Defaults::new(module));
    let mut blocks = Vec::new();
    for (entry, reach) in module.entry_points.iter().zip(&graph.reaches) {
        for variable in module.of_class(&reach.ids, StorageClass::PushConstant) {
            if is_paired(entry.stage)
                && let Some(mut fields) = fields(module, &defaults, variable)
            {
                let read = read_bytes(module, &functions, reach, variable);
                for field in &mut fields {
                    field.is_read = read.iter().any(|it| overlap(it, &field.bytes));
                }
                let stage = entry.stage;
                blocks.push(Block {
                    variable,
                    stage,
                    fields,
                });
            }
        }
    }
    let is_of_mesh = |stage| matches!(stage, Stage::Task | Stage::Mesh);
    let share_pipeline = |a: Stage, b: Stage| {
        a.is_ray_tracing() == b.is_ray_tracing()
            && (is_of_mesh(a) == is_of_mesh(b) || [a, b].contains(&Stage::Fragment))
    };
    let faults = blocks.iter().enumerate().filter_map(|(at, later)| {
        let others = blocks[..at]
            .iter()
            .filter(|it| it.variable != later.variable);
        others
            .filter(|it| share_pipeline(it.stage, later.stage))
            .find_map(|earlier| mismatch(module, [earlier, later]))
    });
    faults.collect()
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn fields(module: &Module, defaults: &Defaults, variable: Id) -> Option<Vec<Field>> {
    let (mut fields, mut pending) = (Vec::new(), vec![(module.content_type(variable), 0)]);
    let is_glsl = module.is_written_in(variable, &[SourceLanguage::GLSL, SourceLanguage::ESSL]);
    for _ in 0..MOST_FIELDS {
        let Some((ty, start)) = pending.pop() else {
            return (fields.len() <= MOST_FIELDS).then_some(fields);
        };
        for member in members_of(module, ty) {
            let offset = start + u64::from(member.offset?);
            match module.def(member.ty).op {
                Op::TypeStruct => pending.push((member.ty, offset)),
                _ => fields.push(Field {
                    bytes: offset
                        ..offset.saturating_add(size(module, defaults, member.ty, member.matrix)?),
                    stride: module.array_stride(member.ty).or(member.matrix.stride),
                    is_row_major: member
                        .matrix
                        .stride
                        .filter(|_| is_glsl)
                        .map(|_| member.matrix.row_major),
                    name: member.name,
                    ty: member.ty,
                    is_read: false,
                }),
            }
        }
    }
    None
}

fn size(module: &Module, defaults: &Defaults, ty: Id, matrix: MatrixLayout) -> Option<u64> {
    Some(match module.view_of(ty) {
        View::TypeArray { length, .. } => {
            u64::from(module.array_stride(ty)?).saturating_mul(defaults.bits(length?)?)
        }
        View::TypeMatrix { column, count } => {
            let vectors = if matrix.row_major {
                module.components(column).1
            } else {
                count
            };
            u64::from(matrix.stride?) * u64::from(vectors)
        }
        View::TypePointer { .. } => 8,
        _ => u64::from(module.width(ty) / 8) * u64::from(module.components(ty).1),
    })
}

/// The parts of `variable` that an entry point loads, or passes on.
fn read_bytes(
    module: &Module,
    functions: &FunctionIndex,
    reach: &Reach,
    variable: Id,
) -> Vec<Range<u64>> {
    // Each pointer into the block, with its type and the bytes up to the next member.
    let mut parts = Map::from([(variable, (module.content_type(variable), 0..u64::MAX))]);
    let mut read = Vec::new();
    let bodies = reach.ids.iter().filter_map(|&id| functions.get(id));
    for &inst in bodies.flat_map(|at| &module.functions[at].body) {
        if let View::AccessChain { base, indices } = module.view(inst)
            && let Some((mut ty, mut bytes)) = parts.get(&base).cloned()
        {
            for index in indices {
                let members = members_of(module, ty);
                let Some(member) = module
                    .constant_bits(index)
                    .and_then(|at| members.get(at as usize))
                else {
                    // An element or a component counts as all of its member.
                    ty = Id::NONE;
                    break;
                };
                let later = members
                    .iter()
                    .map(|it| it.offset)
                    .filter(|&it| it > member.offset);
                let at = |offset: Option<u32>| bytes.start + u64::from(offset.unwrap_or(0));
                (ty, bytes) = (
                    member.ty,
                    at(member.offset)..later.min().map_or(bytes.end, at),
                );
            }
            parts.insert(inst.id, (ty, bytes));
        } else if !inst.is_extended() {
            read.extend(
                module
                    .used_ids(inst)
                    .filter_map(|id| Some(parts.get(&id)?.1.clone())),
            );
        }
    }
    read
}

/// Whether two members take their bytes for the same numbers. Languages differ in how they spell a
/// matrix or an address, so only the size and the kind of number count.
fn agree(module: &Module, a: &Field, b: &Field) -> bool {
    let [own, other] = [a, b].map(|it| {
        let ty = module.without_arrays(it.ty);
        let ty = match module.view_of(ty) {
            View::TypeMatrix { column, .. } => column,
            _ => ty,
        };
        let number = module.components(ty).0;
        (module.width(number) != 0).then(|| (module.def(number).op, module.width(number)))
    });
    let is_same_member = a.bytes.end == b.bytes.end || a.name == b.name;
    a.bytes.start == b.bytes.start
        && is_same_member
        && own.zip(other).is_none_or(|(a, b)| a == b)
        && layout_difference(module, a, b).is_none()
}

/// Describes how two arrays or matrices of one type differ in where they keep their numbers.
fn layout_difference(module: &Module, a: &Field, b: &Field) -> Option<String> {
    if module.def(a.ty).op == Op::TypePointer
        || module.describe_type(a.ty) != module.describe_type(b.ty)
    {
        return None;
    }
    if let Some((own, other)) = a.stride.zip(b.stride)
        && own != other
    {
        return Some(format!("their strides are {own} and {other} bytes"));
    }
    (a.is_row_major? != b.is_row_major?)
        .then(|| "one is row-major and the other is column-major".into())
}

fn mismatch(module: &Module, blocks: [&Block; 2]) -> Option<Diagnostic> {
    // A member that each block has at another offset, where the other block has something else.
    let has_moved = |field: &Field, other: &Field, block: &Block| {
        let mut same_name = block
            .fields
            .iter()
            .filter(|it| it.name == field.name)
            .peekable();
        field.is_read
            && !field.name.is_empty()
            && field.name != other.name
            && same_name.peek().is_some()
            && same_name.all(|it| it.bytes.start != field.bytes.start)
    };
    let mut pairs = blocks[0]
        .fields
        .iter()
        .flat_map(|a| blocks[1].fields.iter().map(move |b| [a, b]));
    let fields = pairs.find(|[a, b]| {
        overlap(&a.bytes, &b.bytes)
            && (a.is_read && b.is_read && !agree(module, a, b)
                || has_moved(a, b, blocks[1])
                || has_moved(b, a, blocks[0]))
    })?;
    let [first, second] = [0, 1].map(|at| {
        let (block, field) = (blocks[at], fields[at]);
        format!(
            "the {} stage ({}) has `{}: {}` at byte {}",
            block.stage,
            module.location(block.variable).file,
            field.name,
            module.describe_type(field.ty),
            field.bytes.start
        )
    });
    let message = format!("the push constants disagree: {first}, where {second}");
    let mut fault = module.clash(ErrorKind::Link, blocks.map(|it| it.variable), message);
    if let Some(difference) = layout_difference(module, fields[0], fields[1]) {
        fault = fault.note(difference);
    }
    Some(fault.help(
        "declare the block once in a file that both include, or give one stage's members offsets of their own",
    ))
}
