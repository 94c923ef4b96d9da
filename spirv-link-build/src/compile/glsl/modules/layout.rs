//! GLSL cannot state where a struct's members lie. So an imported struct that has `@size` or `@align`
//! gets its layout afterwards, in each of the file's own buffers that holds it.

use spirv::{Decoration, Op, StorageClass};

use crate::analysis::{Defaults, MatrixLayout, members_of};
use crate::base::{ErrorKind, Map, Result};
use crate::compile::interface::Layout;
use crate::module::{Id, Module, View};

/// `layouts` has the layouts of the imported structs.
pub(super) fn keep(module: &mut Module, layouts: &Map<Id, &Layout>) -> Result<()> {
    if layouts.is_empty() {
        return Ok(());
    }
    let mut extents = Map::new();

    let own = module
        .variables()
        .filter(|id| !module.notes.contains_key(id) && !module.is_stage_io(*id));
    let own = own.map(|id| (id, module.element_type(id)));
    let referenced = module
        .globals
        .iter()
        .filter_map(|it| module.pointer(it.id))
        .filter(|it| it.0 == StorageClass::PhysicalStorageBuffer);
    let blocks = own
        .chain(referenced.map(|(_, ty)| (ty, ty)))
        .filter(|it| module.is_block(it.1));
    for (owner, block) in Vec::from_iter(blocks) {
        let is_uniform =
            module.is_in(owner, StorageClass::Uniform) && !module.is_buffer_block(owner);
        Relayout {
            module,
            layouts,
            extents: &mut extents,
            owner,
            least_align: if is_uniform { 16 } else { 1 },
        }
        .extent(block, MatrixLayout::default())?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Extent {
    size: u32,
    align: u32,
    /// Whether it differs from what glslang assumed.
    has_changed: bool,
}

struct Relayout<'a> {
    module: &'a mut Module,
    layouts: &'a Map<Id, &'a Layout>,
    extents: &'a mut Map<Id, Extent>,
    /// The variable that messages name.
    owner: Id,
    /// The smallest alignment that a struct or an array can have.
    least_align: u32,
}

fn round_up(size: u32, align: u32) -> u32 {
    size.checked_next_multiple_of(align).unwrap_or(size)
}

impl Relayout<'_> {
    fn extent(&mut self, ty: Id, matrix: MatrixLayout) -> Result<Extent> {
        let fixed = |size, align| {
            Ok(Extent {
                size,
                align,
                has_changed: false,
            })
        };
        match self.module.view_of(ty) {
            View::TypeStruct { .. } => {
                if !self.extents.contains_key(&ty) {
                    let extent = self.structure(ty)?;
                    self.extents.insert(ty, extent);
                }
                Ok(self.extents[&ty])
            }
            View::TypeArray { element, length } => {
                let count = length
                    .and_then(|id| Defaults::new(self.module).bits(id))
                    .unwrap_or(0) as u32;
                let inner = self.extent(element, matrix)?;
                let align = inner.align.max(self.least_align);
                if inner.has_changed {
                    let stride = [round_up(inner.size, align)];
                    self.module
                        .set_decoration(ty, Decoration::ArrayStride, &stride);
                }
                let stride = self.module.array_stride(ty).unwrap_or(0);
                Ok(Extent {
                    size: stride.saturating_mul(count),
                    align,
                    ..inner
                })
            }
            View::TypeMatrix { column, count } => {
                let (stride, rows) = (matrix.stride.unwrap_or(0), self.module.components(column).1);
                fixed(
                    stride * if matrix.row_major { rows } else { count },
                    stride.next_power_of_two(),
                )
            }
            View::TypePointer { .. } => fixed(8, 8),
            _ => {
                let (width, count) = (self.module.width(ty) / 8, self.module.components(ty).1);
                fixed(width * count, width * count.next_power_of_two())
            }
        }
    }

    fn structure(&mut self, ty: Id) -> Result<Extent> {
        let stated = self.layouts.get(&ty).copied();
        let (mut end, mut align, mut has_changed) = (0, self.least_align, false);
        for (at, member) in members_of(self.module, ty).into_iter().enumerate() {
            let extent = self.extent(member.ty, member.matrix)?;
            let old = member.offset.unwrap_or(0);
            has_changed |= extent.has_changed;
            let offset = match stated {
                Some(layout) => layout.offsets[at],
                None if has_changed && (old < end || extent.has_changed) => {
                    round_up(old.max(end), extent.align)
                }
                None => old,
            };
            if stated.is_some() && (offset < end || offset != round_up(offset, extent.align)) {
                let message = format!(
                    "`{}` cannot keep its layout in `{}`",
                    self.module.display_name(ty),
                    self.module.display_name(self.owner)
                );
                let note = format!(
                    "its module has `{}` at byte {offset}, which this block's rules do not allow",
                    member.name
                );
                let fault = self.module.fault(ErrorKind::Compile, self.owner, message);
                return Err(fault.note(note).help("put it in a `std430` buffer").into());
            }
            if offset != old {
                has_changed = true;
                let is_offset = |module: &Module, inst| {
                    module
                        .as_decoration(inst)
                        .is_some_and(|it| it.is(Decoration::Offset) && it.member == Some(at as u32))
                };
                self.module
                    .retain_attached(ty, |module, inst| !is_offset(module, inst));
                let decoration = self.module.make(
                    Op::MemberDecorate,
                    &[ty.0, at as u32, Decoration::Offset as u32, offset],
                );
                self.module.attach(decoration);
            }
            (end, align) = (offset.saturating_add(extent.size), align.max(extent.align));
        }
        let (size, align) =
            stated.map_or((end, align), |it| (end.max(it.size), align.max(it.align)));
        Ok(Extent {
            size: round_up(size, align),
            align,
            has_changed: has_changed || stated.is_some(),
        })
    }
}
