//! Types in buffers. naga knows one layout of a matrix: by column, at WGSL's stride. It refuses or
//! misreads the others, such as row-major ones and std140's `mat2`.
//!
//! Such a matrix becomes an array of its rows or columns, in the same bytes. wgpu allows no array
//! in push constants, so there each array becomes a struct of its elements. Pointers to anything
//! that has changed are tracked as lists of indices, and loads and stores go piece by piece.

use std::collections::HashMap;

use spirv::{Decoration, Op, StorageClass};

use super::arithmetic::select;
use super::editor::{Editor, variables_in};
use crate::base::Result;
use crate::module::{Id, Inst, Module, decoration_of};
use crate::reflect::{MatrixLayout, members_of, scalar_of, stand_in};

/// A pointer into a buffer, with the type that the code believes it points to.
#[derive(Clone)]
struct Place {
    class: StorageClass,
    /// The variable, then the indices. An index that must be a constant, and is none, comes with
    /// the number of values that it can have.
    chain: Vec<(Id, Option<u32>)>,
    ty: Id,
    layout: MatrixLayout,
    /// The last index picks a column of a row-major matrix, which lies in no one place.
    is_column: bool,
}

impl Place {
    fn ids(&self) -> Vec<Id> {
        self.chain.iter().map(|&(id, _)| id).collect()
    }
}

#[derive(Default)]
struct Lowering {
    /// What stands in memory for a type, by whether that is in push constants.
    stored: HashMap<(Id, MatrixLayout, bool), Id>,
    member_layouts: HashMap<Id, Vec<MatrixLayout>>,
    places: HashMap<Id, Place>,
}

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let (mut editor, mut lowering) = (Editor::new(module), Lowering::default());
    for class in [
        StorageClass::Uniform,
        StorageClass::StorageBuffer,
        StorageClass::PushConstant,
    ] {
        for variable in variables_in(editor.module, class) {
            editor.owner = variable;
            let (ty, layout) = (
                editor.module.content_type(variable),
                MatrixLayout::default(),
            );
            let stored = lowering.stored(&mut editor, class, ty, layout)?;
            if stored != ty {
                editor.retype(variable, class, stored);
                let place = Place {
                    class,
                    chain: vec![(variable, None)],
                    ty,
                    layout,
                    is_column: false,
                };
                lowering.places.insert(variable, place);
            }
        }
    }
    if lowering.places.is_empty() {
        return Ok(());
    }
    editor.rewrite(|editor, inst| lowering.instruction(editor, inst))
}

impl Lowering {
    fn stored(
        &mut self,
        editor: &mut Editor<'_>,
        class: StorageClass,
        ty: Id,
        layout: MatrixLayout,
    ) -> Result<Id> {
        let is_pushed = class == StorageClass::PushConstant;
        let def = editor.module.def(ty);
        let layout = if def.op == Op::TypeStruct {
            MatrixLayout::default()
        } else {
            layout
        };
        if let Some(&known) = self.stored.get(&(ty, layout, is_pushed)) {
            return Ok(known);
        }
        editor.spend(1)?;
        let mut stored = match def.op {
            Op::TypeMatrix => as_array(editor, def, layout),
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = self.stored(editor, class, editor.module.id(def, 2), layout)?;
                with_parts(editor.module, def, &[element])
            }
            Op::TypeStruct => {
                let members = members_of(editor.module, ty);
                self.member_layouts
                    .insert(ty, members.iter().map(|m| m.matrix).collect());
                let parts = members
                    .iter()
                    .map(|member| self.stored(editor, class, member.ty, member.matrix));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                with_parts(editor.module, def, &parts)
            }
            _ => ty,
        };
        if is_pushed && editor.module.def(stored).op == Op::TypeArray {
            stored = as_struct(editor, stored, layout)?;
        }
        self.stored.insert((ty, layout, is_pushed), stored);
        Ok(stored)
    }

    /// Whether the place can be reached by an ordinary pointer of its own type.
    fn is_plain(&mut self, editor: &mut Editor<'_>, place: &Place) -> Result<bool> {
        Ok(!place.is_column
            && place.chain.iter().all(|(_, choices)| choices.is_none())
            && self.stored(editor, place.class, place.ty, place.layout)? == place.ty)
    }

    fn instruction(&mut self, editor: &mut Editor<'_>, inst: Inst) -> Result<bool> {
        let module = &*editor.module;
        if !module
            .operand_ids(inst)
            .any(|id| self.places.contains_key(&id))
        {
            return Ok(false);
        }
        let place_at = |index| self.places.get(&module.id(inst, index)).cloned();
        match (inst.op, place_at(1), place_at(3)) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, _, Some(mut place)) => {
                for index in module.ids_from(inst, 4).collect::<Vec<_>>() {
                    place = self.step(editor, &place, index)?;
                }
                if self.is_plain(editor, &place)? {
                    let mut operands = vec![editor.module.word(inst, 1), inst.id.0];
                    operands.extend(place.ids().iter().map(|id| id.0));
                    let chain = editor.make(Op::AccessChain, &operands)?;
                    editor.code.push(chain);
                } else {
                    self.places.insert(inst.id, place);
                }
                Ok(true)
            }
            (Op::Load, _, Some(place)) => {
                let value = self.load(editor, &place)?;
                editor.replace(inst, value)
            }
            (Op::Store, Some(place), _) => self
                .store(editor, &place, editor.module.id(inst, 2))
                .map(|()| true),
            (Op::ArrayLength, _, Some(place)) if place.chain.len() == 1 => Ok(false),
            (op, ..) => Err(editor
                .unsupported(&format!(
                    "`Op{op:?}` on a row-major or padded matrix, or on an array in push constants"
                ))
                .into()),
        }
    }

    fn step(&self, editor: &Editor<'_>, place: &Place, index: Id) -> Result<Place> {
        let (module, def) = (&*editor.module, editor.module.def(place.ty));
        let mut next = Place {
            ty: module.id(def, 2),
            is_column: false,
            ..place.clone()
        };
        let length = match def.op {
            _ if place.class != StorageClass::PushConstant => None,
            _ if module.def(index).op == Op::Constant => None,
            Op::TypeArray => module.constant_bits(module.id(def, 3)).map(|it| it as u32),
            Op::TypeMatrix if !place.layout.row_major => Some(module.word(def, 3)),
            Op::TypeVector if place.is_column => Some(module.word(def, 3)),
            _ => None,
        };
        // In a row-major matrix the row comes before the column.
        let at = place.chain.len() - usize::from(place.is_column);
        next.chain.insert(at, (index, length));
        match def.op {
            Op::TypeMatrix => next.is_column = place.layout.row_major,
            Op::TypeStruct => {
                let member = module
                    .constant_bits(index)
                    .map_or(usize::MAX, |member| member as usize);
                let layout = self
                    .member_layouts
                    .get(&place.ty)
                    .and_then(|layouts| layouts.get(member));
                next.layout = *layout
                    .ok_or_else(|| editor.malformed("an index names no member of its struct"))?;
                next.ty = module.id(def, 2 + member);
            }
            _ => {}
        }
        Ok(next)
    }

    fn parts(&self, editor: &mut Editor<'_>, place: &Place) -> Result<Vec<Place>> {
        let count = match editor.parts(place.ty)? {
            Some(parts) => parts.len() as u32,
            None => editor.components(place.ty).1,
        };
        editor.spend(count as usize)?;
        let step = |index| {
            let index = editor.index(index);
            self.step(editor, place, index)
        };
        (0..count).map(step).collect()
    }

    fn load(&mut self, editor: &mut Editor<'_>, place: &Place) -> Result<Id> {
        if self.is_plain(editor, place)? {
            let pointer = pointer(editor, place)?;
            return editor.value(Op::Load, place.ty, &[pointer]);
        }
        if let Some(at) = place
            .chain
            .iter()
            .position(|(_, choices)| choices.is_some())
        {
            return self.load_chosen(editor, place, at);
        }
        let parts = self.parts(editor, place)?;
        let values = parts
            .iter()
            .map(|part| self.load(editor, part))
            .collect::<Result<Vec<_>>>()?;
        editor.value(Op::CompositeConstruct, place.ty, &values)
    }

    /// Loads for each value of the index at `at`, and selects among the results.
    fn load_chosen(&mut self, editor: &mut Editor<'_>, place: &Place, at: usize) -> Result<Id> {
        let ((index, choices), mut place) = (place.chain[at], place.clone());
        place.chain[at] = (editor.index(0), None);
        let mut chosen = self.load(editor, &place)?;
        for choice in 1..choices.unwrap_or(0) {
            let choice = editor.index(choice);
            place.chain[at].0 = choice;
            let value = self.load(editor, &place)?;
            let boolean = editor.booleans_like(editor.module.type_of(index));
            let is_it = editor.value(Op::IEqual, boolean, &[index, choice])?;
            chosen = select(editor, place.ty, is_it, [value, chosen])?;
        }
        Ok(chosen)
    }

    fn store(&mut self, editor: &mut Editor<'_>, place: &Place, value: Id) -> Result<()> {
        if self.is_plain(editor, place)? {
            let pointer = pointer(editor, place)?;
            return editor.statement(Op::Store, &[pointer, value]);
        }
        for (index, part) in (0..).zip(self.parts(editor, place)?) {
            let value = editor.extract(part.ty, value, index)?;
            self.store(editor, &part, value)?;
        }
        Ok(())
    }
}

fn pointer(editor: &mut Editor<'_>, place: &Place) -> Result<Id> {
    let ty = editor.pointer_to(place.class, place.ty);
    editor.value(Op::AccessChain, ty, &place.ids())
}

/// The array that stands for a matrix, or the matrix itself if naga reads it rightly.
fn as_array(editor: &mut Editor<'_>, matrix: Inst, layout: MatrixLayout) -> Id {
    let columns = editor.module.word(matrix, 3);
    let (scalar, rows) = editor.components(editor.module.id(matrix, 2));
    let width = scalar_of(editor.module, scalar).map_or(0, |scalar| scalar.size());
    let natural = width * u64::from(rows).next_power_of_two();
    let Some(stride) = layout
        .stride
        .filter(|&stride| layout.row_major || u64::from(stride) != natural)
    else {
        return matrix.id;
    };
    let (name, count, length) = if layout.row_major {
        (stand_in::ROWS, rows, columns)
    } else {
        (stand_in::COLUMNS, columns, rows)
    };
    let operands = [editor.vector_of(scalar, length).0, editor.index(count).0];
    let array = editor
        .module
        .push_global(Op::TypeArray, Id::NONE, &operands);
    editor
        .module
        .set_decoration(array, Decoration::ArrayStride, &[stride]);
    editor.module.rename(array, name);
    array
}

/// A struct with the elements of `array` in the same bytes.
fn as_struct(editor: &mut Editor<'_>, array: Id, layout: MatrixLayout) -> Result<Id> {
    let stride = editor
        .module
        .decoration_value(array, Decoration::ArrayStride);
    let elements = editor.parts(array)?.unwrap_or_default();
    let id = editor.module.fresh_id();
    let operands: Vec<u32> = [id].iter().chain(&elements).map(|id| id.0).collect();
    let def = editor.make(Op::TypeStruct, &operands)?;
    editor.module.globals.push(def);
    let name = match editor.module.name(array).as_deref() {
        Some(stand_in::COLUMNS) => stand_in::COLUMNS,
        Some(stand_in::ROWS) => stand_in::ROWS,
        _ => stand_in::ELEMENTS,
    };
    editor.module.rename(id, name);
    for (member, &element) in (0_u32..).zip(&elements) {
        let offset = member.saturating_mul(stride.unwrap_or(0));
        let mut decorations = vec![vec![Decoration::Offset as u32, offset]];
        if editor.module.def(element).op == Op::TypeMatrix {
            decorations.push(vec![Decoration::ColMajor as u32]);
            decorations.extend(
                layout
                    .stride
                    .map(|it| vec![Decoration::MatrixStride as u32, it]),
            );
        }
        for decoration in decorations {
            let inst = editor.make(
                Op::MemberDecorate,
                &[&[id.0, member], &*decoration].concat(),
            )?;
            editor.module.attach(inst);
        }
    }
    Ok(id)
}

/// A struct or array like `ty` that holds `parts`: `ty` itself if it does.
fn with_parts(module: &mut Module, ty: Inst, parts: &[Id]) -> Id {
    let changed: Vec<bool> = parts
        .iter()
        .zip(2..)
        .map(|(&part, at)| module.id(ty, at) != part)
        .collect();
    if !changed.contains(&true) {
        return ty.id;
    }
    let id = module.fresh_id();
    let copy = module.duplicate(ty, id);
    for (part, at) in parts.iter().zip(2..) {
        module.set_word(copy, at, part.0);
    }
    module.globals.push(copy);
    module.copy_attached(ty.id, id, |module, inst| {
        let member = decoration_of(inst.op, module.words(inst)).and_then(|(member, ..)| member);
        let kind = module.decoration_kind(inst);
        !matches!(
            kind,
            Some(Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride)
        ) || member.and_then(|member| changed.get(member as usize)) != Some(&true)
    });
    id
}
