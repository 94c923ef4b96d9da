//! Types in buffers. naga knows one layout of a matrix: by column, at WGSL's stride. It refuses or
//! misreads the others, such as row-major ones and std140's `mat2`.
//!
//! Such a matrix becomes an array of its rows or columns, in the same bytes. wgpu allows no array
//! in push constants, so there each array becomes a struct of its elements. Pointers to anything
//! that has changed are tracked as lists of indices, and loads and stores go piece by piece.

use spirv::{Decoration, Op, StorageClass};

use super::arithmetic::select;
use super::editor;
use crate::analysis::{MatrixLayout, members_of};
use crate::base::{Map, Result, Set};
use crate::module::{Id, Inst, Module, StandIn, View};
use crate::rewrite::Editor;

/// A pointer into a buffer, with the type that the code believes it points to.
#[derive(Clone)]
struct AccessPath {
    class: StorageClass,
    /// The variable, then the indices. A variable index into what is now a struct comes with the
    /// number of values that it can have.
    chain: Vec<(Id, Option<u32>)>,
    ty: Id,
    layout: MatrixLayout,
    /// Whether the last index picks a column of a row-major matrix, which is not contiguous.
    is_column: bool,
}

impl AccessPath {
    fn ids(&self) -> Vec<Id> {
        self.chain.iter().map(|&(id, _)| id).collect()
    }
}

#[derive(Default)]
struct Lowering {
    /// The type that replaces each declared one. The flag says whether it is in push constants.
    stored: Map<(Id, MatrixLayout, bool), Id>,
    member_layouts: Map<Id, Vec<MatrixLayout>>,
    paths: Map<Id, AccessPath>,
}

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let (mut editor, mut lowering) = (editor(module), Lowering::default());
    for class in [
        StorageClass::Uniform,
        StorageClass::StorageBuffer,
        StorageClass::PushConstant,
    ] {
        for variable in editor.variables_in(class) {
            editor.owner = variable;
            let (ty, layout) = (editor.content_type(variable), MatrixLayout::default());
            let stored = lowering.stored(&mut editor, class, ty, layout)?;
            if stored != ty {
                editor.retype(variable, class, stored);
                let path = AccessPath {
                    class,
                    chain: vec![(variable, None)],
                    ty,
                    layout,
                    is_column: false,
                };
                lowering.paths.insert(variable, path);
            }
        }
    }
    if lowering.paths.is_empty() {
        return Ok(());
    }
    editor.rewrite(|editor, inst| lowering.instruction(editor, inst))?;

    // naga would check the layout of a replaced struct, although it now only holds values.
    let held = Set::<Id>::from_iter(lowering.stored.values().copied());
    for ty in lowering
        .member_layouts
        .into_keys()
        .filter(|it| !held.contains(it))
    {
        module.retain_attached(ty, |_, inst| inst.is_name());
    }
    Ok(())
}

impl Lowering {
    fn stored(
        &mut self,
        editor: &mut Editor,
        class: StorageClass,
        ty: Id,
        layout: MatrixLayout,
    ) -> Result<Id> {
        let is_pushed = class == StorageClass::PushConstant;
        let layout = if editor.def(ty).op == Op::TypeStruct {
            MatrixLayout::default()
        } else {
            layout
        };
        if let Some(&known) = self.stored.get(&(ty, layout, is_pushed)) {
            return Ok(known);
        }
        editor.spend(1)?;
        let mut stored = match editor.view_of(ty) {
            View::TypeMatrix { column, count } => {
                as_array(editor, column, count, layout).unwrap_or(ty)
            }
            View::TypeArray { element, .. } => {
                let element = self.stored(editor, class, element, layout)?;
                with_parts(editor, ty, &[element])
            }
            View::TypeStruct { .. } => {
                let members = members_of(editor.module, ty);
                self.member_layouts
                    .insert(ty, members.iter().map(|m| m.matrix).collect());
                let parts = members
                    .iter()
                    .map(|member| self.stored(editor, class, member.ty, member.matrix));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                with_parts(editor, ty, &parts)
            }
            _ => ty,
        };
        if is_pushed && editor.def(stored).op == Op::TypeArray {
            stored = as_struct(editor, stored, layout)?;
        }
        self.stored.insert((ty, layout, is_pushed), stored);
        Ok(stored)
    }

    /// Whether the path can be reached by an ordinary pointer of its own type.
    fn is_plain(&mut self, editor: &mut Editor, path: &AccessPath) -> Result<bool> {
        Ok(!path.is_column
            && path.chain.iter().all(|(_, choices)| choices.is_none())
            && self.stored(editor, path.class, path.ty, path.layout)? == path.ty)
    }

    fn instruction(&mut self, editor: &mut Editor, inst: Inst) -> Result<bool> {
        let mut used = editor.used_ids(inst);
        let Some((id, mut path)) = used.find_map(|id| Some((id, self.paths.get(&id)?.clone())))
        else {
            return Ok(false);
        };
        drop(used);
        match editor.view(inst) {
            View::AccessChain { base, indices } if base == id => {
                for index in indices {
                    path = self.step(editor, &path, index)?;
                }
                if self.is_plain(editor, &path)? {
                    return editor.redefine(inst, Op::AccessChain, &path.ids());
                }
                self.paths.insert(inst.id, path);
                Ok(true)
            }
            View::Load { pointer } if pointer == id => {
                let value = self.load(editor, &path)?;
                editor.replace(inst, value)
            }
            View::Store { pointer, value } if pointer == id => {
                self.store(editor, &path, value).map(|()| true)
            }
            View::ArrayLength { block } if block == id && path.chain.len() == 1 => Ok(false),
            _ => {
                let op = inst.op;
                let construct = format!(
                    "`Op{op:?}` on a row-major or padded matrix, or on an array in push constants"
                );
                Err(editor.unsupported(&construct).into())
            }
        }
    }

    fn step(&self, editor: &Editor, path: &AccessPath, index: Id) -> Result<AccessPath> {
        let view = editor.view_of(path.ty);
        let choices = match view {
            _ if path.class != StorageClass::PushConstant => None,
            _ if editor.def(index).op == Op::Constant => None,
            View::TypeArray { length, .. } => {
                length.and_then(|id| Some(editor.constant_bits(id)? as u32))
            }
            View::TypeMatrix { count, .. } if !path.layout.row_major => Some(count),
            View::TypeVector { count, .. } if path.is_column => Some(count),
            _ => None,
        };
        let mut next = path.clone();
        next.ty = editor
            .part(path.ty, index)
            .ok_or_else(|| editor.malformed("an index names no part of its type"))?;
        next.is_column = matches!(view, View::TypeMatrix { .. }) && path.layout.row_major;
        if let Some(layouts) = self.member_layouts.get(&path.ty) {
            next.layout = layouts[editor.constant_bits(index).unwrap_or(0) as usize];
        }
        // In a row-major matrix the row comes before the column.
        let at = path.chain.len() - usize::from(path.is_column);
        next.chain.insert(at, (index, choices));
        Ok(next)
    }

    fn parts(&self, editor: &mut Editor, path: &AccessPath) -> Result<Vec<AccessPath>> {
        let count = editor.part_count(path.ty)?;
        editor.spend(count as usize)?;
        let step = |index| {
            let index = editor.index(index);
            self.step(editor, path, index)
        };
        (0..count).map(step).collect()
    }

    fn load(&mut self, editor: &mut Editor, path: &AccessPath) -> Result<Id> {
        if self.is_plain(editor, path)? {
            let pointer = editor.access(path.class, path.ty, &path.ids())?;
            return editor.load(pointer);
        }
        if let Some(at) = path.chain.iter().position(|(_, choices)| choices.is_some()) {
            return self.load_chosen(editor, path, at);
        }
        let parts = self.parts(editor, path)?;
        let values = parts
            .iter()
            .map(|part| self.load(editor, part))
            .collect::<Result<Vec<_>>>()?;
        editor.value(Op::CompositeConstruct, path.ty, &values)
    }

    /// Loads for each value of the index at `at`, and selects among the results.
    fn load_chosen(&mut self, editor: &mut Editor, path: &AccessPath, at: usize) -> Result<Id> {
        let ((index, choices), mut path) = (path.chain[at], path.clone());
        path.chain[at] = (editor.index(0), None);
        let mut chosen = self.load(editor, &path)?;
        for choice in 1..choices.unwrap_or(0) {
            let choice = editor.index(choice);
            path.chain[at].0 = choice;
            let value = self.load(editor, &path)?;
            let boolean = editor.booleans_like(editor.type_of(index));
            let is_it = editor.value(Op::IEqual, boolean, &[index, choice])?;
            chosen = select(editor, path.ty, is_it, [value, chosen])?;
        }
        Ok(chosen)
    }

    fn store(&mut self, editor: &mut Editor, path: &AccessPath, value: Id) -> Result<()> {
        if self.is_plain(editor, path)? {
            let pointer = editor.access(path.class, path.ty, &path.ids())?;
            return editor.store(pointer, value);
        }
        for (index, part) in (0..).zip(self.parts(editor, path)?) {
            let value = editor.extract(part.ty, value, index)?;
            self.store(editor, &part, value)?;
        }
        Ok(())
    }
}

/// The array that replaces a matrix, or `None` if naga reads the matrix rightly.
fn as_array(editor: &mut Editor, column: Id, columns: u32, layout: MatrixLayout) -> Option<Id> {
    let (scalar, rows) = editor.components(column);
    let natural = u64::from(editor.width(scalar) / 8) * u64::from(rows).next_power_of_two();
    let stride = layout
        .stride
        .filter(|&it| layout.row_major || u64::from(it) != natural)?;
    let (stand_in, count, length) = match layout.row_major {
        true => (StandIn::Rows, rows, columns),
        false => (StandIn::Columns, columns, rows),
    };
    let operands = [editor.vector_of(scalar, length).0, editor.index(count).0];
    let array = editor.add_global(Op::TypeArray, None, &operands);
    editor
        .module
        .set_decoration(array, Decoration::ArrayStride, &[stride]);
    mark(editor.module, array, stand_in);
    Some(array)
}

fn mark(module: &mut Module, ty: Id, stand_in: StandIn) {
    module.declared.stand_ins.insert(ty, stand_in);
    module.rename(ty, &format!("[{stand_in:?}]").to_lowercase());
}

/// A struct with the elements of `array` in the same bytes.
fn as_struct(editor: &mut Editor, array: Id, layout: MatrixLayout) -> Result<Id> {
    let stride = editor.array_stride(array);
    let elements = editor.parts(array)?.unwrap_or_default();
    let id = editor.add_global(
        Op::TypeStruct,
        None,
        &Vec::from_iter(elements.iter().map(|id| id.0)),
    );
    let stand_in = editor.declared.stand_ins.get(&array).copied();
    mark(editor.module, id, stand_in.unwrap_or(StandIn::Elements));
    for (member, &element) in (0_u32..).zip(&elements) {
        let offset = member.saturating_mul(stride.unwrap_or(0));
        editor.decorate_member(id, member, Decoration::Offset, &[offset])?;
        if editor.def(element).op == Op::TypeMatrix {
            editor.decorate_member(id, member, Decoration::ColMajor, &[])?;
            if let Some(stride) = layout.stride {
                editor.decorate_member(id, member, Decoration::MatrixStride, &[stride])?;
            }
        }
    }
    Ok(id)
}

/// A copy of the struct or array `ty` that holds `parts`, or `ty` itself if it already does.
fn with_parts(editor: &mut Editor, ty: Id, parts: &[Id]) -> Id {
    use Decoration::{ColMajor, MatrixStride, RowMajor};
    let own = editor.operands(editor.def(ty));
    let changed = Vec::from_iter(own.zip(parts).map(|(own, &part)| own != part));
    if !changed.contains(&true) {
        return ty;
    }
    editor.copy_type(ty, parts, |module, inst| {
        module.as_decoration(inst).is_none_or(|it| {
            !matches!(it.known(), Some(RowMajor | ColMajor | MatrixStride))
                || it.member.and_then(|at| changed.get(at as usize)) != Some(&true)
        })
    })
}
