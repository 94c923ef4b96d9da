//! Makes types that put each number in its declared bytes without needing an offset or a stride.

use std::rc::Rc;

use spirv::{Decoration, Op, StorageClass};

use crate::analysis::members_of;
use crate::base::{Map, Result, Sort};
use crate::module::{Id, View, encode_string};
use crate::rewrite::Editor;

/// A longer gap, in bytes, is filled with an array.
const LONGEST_PLAIN_GAP: u32 = 256;

/// The alignment of a vector of four doubles.
const LARGEST_ALIGNMENT: u32 = 32;

/// What lies in memory for a declared type.
#[derive(Clone)]
pub(super) struct Natural {
    pub declared: Id,
    pub ty: Id,
    pub form: Form,
    size: u32,
    alignment: u32,
}

#[derive(Clone)]
pub(super) enum Form {
    Plain,
    /// Each declared member, with the position that it now has.
    Struct(Rc<[(u32, Natural)]>),
    Array(Rc<Natural>),
    /// An array whose elements are each wrapped in a struct, with padding.
    Wrapped(Rc<Natural>),
    /// A vector whose components have become members of the struct around it. `ty` is the scalar.
    Scalars,
}

struct Member {
    natural: Natural,
    offset: u32,
    role: Role,
}

enum Role {
    /// The shader declares it, so it keeps its name and decorations.
    Declared,
    /// It was added, under this name.
    Made(&'static str),
}

impl Natural {
    fn plain(ty: Id, size: u32, alignment: u32) -> Self {
        Self {
            declared: ty,
            ty,
            form: Form::Plain,
            size,
            alignment: alignment.max(1),
        }
    }

    /// A part of a vector or matrix. Its size and alignment are not needed.
    pub fn unchanged(ty: Id) -> Self {
        Self::plain(ty, 0, 1)
    }
}

/// The constraints that its position in a buffer puts on a type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Site {
    /// The largest alignment that is known to divide its offset.
    alignment: u32,
    /// Whether its size must be a multiple of 16, as for a struct that is not last in a uniform.
    is_rounded: bool,
}

impl Site {
    fn unlimited(is_rounded: bool) -> Self {
        Self {
            alignment: LARGEST_ALIGNMENT,
            is_rounded,
        }
    }

    /// The site of a part at `offset`, or at any multiple of it.
    fn at(self, offset: u32, is_rounded: bool) -> Self {
        Self {
            alignment: 1 << (offset | self.alignment).trailing_zeros(),
            is_rounded,
        }
    }
}

/// The natural types of one storage class.
pub(super) struct Naturals {
    class: StorageClass,
    known: Map<(Id, Site), Natural>,
}

impl Naturals {
    pub fn new(class: StorageClass) -> Self {
        Self {
            class,
            known: Map::new(),
        }
    }

    pub fn of(&mut self, editor: &mut Editor, ty: Id) -> Result<Natural> {
        self.within(editor, ty, Site::unlimited(false))
    }

    /// The declared types for which another was made.
    pub fn replaced(self) -> impl Iterator<Item = Id> {
        let changed = self.known.into_values().filter(|it| it.ty != it.declared);
        changed.map(|it| it.declared)
    }

    fn within(&mut self, editor: &mut Editor, ty: Id, site: Site) -> Result<Natural> {
        if let Some(known) = self.known.get(&(ty, site)) {
            return Ok(known.clone());
        }
        if site.alignment < LARGEST_ALIGNMENT
            && let free = self.within(editor, ty, Site::unlimited(site.is_rounded))?
            && free.alignment <= site.alignment
        {
            return Ok(free);
        }
        let natural = match editor.view_of(ty) {
            View::TypeStruct { .. } => self.structure(editor, ty, site)?,
            View::TypeArray { element, length } => {
                let count = length.and_then(|id| editor.constant_bits(id)).unwrap_or(1);
                self.array(editor, [ty, element], count as u32, site)?
            }
            View::TypeMatrix { column, count } => {
                let stride = self.of(editor, column)?.alignment;
                Natural::plain(ty, stride.saturating_mul(count), stride)
            }
            _ => {
                let (bytes, (scalar, count)) = (editor.width(ty) / 8, editor.components(ty));
                let whole = Natural::plain(
                    ty,
                    bytes * count.min(4),
                    bytes * count.min(4).next_power_of_two(),
                );
                match whole.alignment > site.alignment && count > 1 {
                    true => Natural {
                        ty: scalar,
                        form: Form::Scalars,
                        alignment: bytes.max(1),
                        ..whole
                    },
                    false => whole,
                }
            }
        };
        self.known.insert((ty, site), natural.clone());
        Ok(natural)
    }

    fn array(
        &mut self,
        editor: &mut Editor,
        [ty, declared]: [Id; 2],
        count: u32,
        site: Site,
    ) -> Result<Natural> {
        let stride = editor.array_stride(ty);
        let site = site.at(stride.unwrap_or(0), self.class == StorageClass::Uniform);
        let element = self.within(editor, declared, site)?;
        let own_stride = round_up(element.size, element.alignment);
        let stride = stride.unwrap_or(own_stride);
        let (held, form) = if stride > own_stride || matches!(element.form, Form::Scalars) {
            let mut members = Vec::new();
            place(&mut members, &element, 0, Role::Made("value"));
            pad(editor, self.class, &mut members, element.size..stride)?;
            let wrapper = add_struct(editor, &members)?;
            editor.module.rename(wrapper, "Padded");
            (measure(wrapper, &members), Form::Wrapped(Rc::new(element)))
        } else {
            (element.clone(), Form::Array(Rc::new(element)))
        };
        let array = match held.ty == declared {
            true => ty,
            false => editor.copy_type(ty, &[held.ty], |_, _| true),
        };
        Ok(Natural {
            declared: ty,
            form,
            ..Natural::plain(array, stride.saturating_mul(count), held.alignment)
        })
    }

    fn structure(&mut self, editor: &mut Editor, ty: Id, site: Site) -> Result<Natural> {
        let mut declared = Vec::from_iter(members_of(editor, ty).into_iter().zip(0..));
        declared.order_by_key(|it| it.0.offset);
        let (mut members, mut parts, mut end) = (Vec::new(), Vec::new(), 0);
        for (order, (member, at)) in declared.iter().enumerate() {
            let follower = declared.get(order + 1).and_then(|it| it.0.offset);
            let is_rounded =
                site.is_rounded || follower.is_some() && self.class == StorageClass::Uniform;
            let own = site.at(member.offset.unwrap_or(0), is_rounded);
            let mut natural = self.within(editor, member.ty, own)?;
            let next = round_up(end, natural.alignment);
            let offset = member.offset.unwrap_or(next);
            // WGSL rounds the size of a struct up, and the next member may lie there.
            if follower.is_some_and(|it| it < offset.saturating_add(natural.size)) {
                natural = self.within(editor, member.ty, own.at(4, false))?;
            }
            if offset > next {
                pad(editor, self.class, &mut members, end..offset)?;
            }
            end = offset.saturating_add(natural.size);
            let position = members.len() as u32;
            place(&mut members, &natural, offset, Role::Declared);
            parts.push((*at, (position, natural)));
        }
        let is_short = site.is_rounded && !measure(ty, &members).size.is_multiple_of(16);
        if is_short {
            pad(editor, self.class, &mut members, end..round_up(end, 16))?;
        }
        let is_changed = is_short
            || parts
                .iter()
                .any(|(at, (position, it))| at != position || it.ty != it.declared);
        parts.order_by_key(|it| it.0);
        let mut held = ty;
        if is_changed {
            held = add_struct(editor, &members)?;
            editor.module.copy_attached_to_members(
                ty,
                held,
                &Vec::from_iter(parts.iter().map(|it| it.1.0)),
            );
        }
        Ok(Natural {
            declared: ty,
            form: Form::Struct(parts.into_iter().map(|it| it.1).collect()),
            ..measure(held, &members)
        })
    }
}

fn place(members: &mut Vec<Member>, natural: &Natural, offset: u32, role: Role) {
    let Form::Scalars = natural.form else {
        return members.push(Member {
            natural: natural.clone(),
            offset,
            role,
        });
    };
    let (bytes, mut role) = (natural.alignment, Some(role));
    members.extend((0..natural.size / bytes).map(|at| Member {
        natural: Natural::plain(natural.ty, bytes, bytes),
        offset: offset.saturating_add(at * bytes),
        role: role.take().unwrap_or(Role::Made("component")),
    }));
}

fn round_up(size: u32, alignment: u32) -> u32 {
    size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

/// Fills `gap` with members. A short gap gets scalars, which cannot raise the struct's alignment.
fn pad(
    editor: &mut Editor,
    class: StorageClass,
    members: &mut Vec<Member>,
    gap: std::ops::Range<u32>,
) -> Result<()> {
    let (uint, mut offset) = (editor.uint(), gap.start);
    // An array in a uniform buffer has elements of 16 bytes, and push constants have no arrays.
    let stride = if class == StorageClass::Uniform {
        16
    } else {
        4
    };
    while offset < gap.end {
        editor.spend(1)?;
        let left = gap.end - offset;
        let natural = if left > LONGEST_PLAIN_GAP
            && offset % stride == 0
            && class != StorageClass::PushConstant
        {
            let operands = [
                editor.vector_of(uint, stride / 4).0,
                editor.index(left / stride).0,
            ];
            Natural::plain(
                editor.intern(Op::TypeArray, None, &operands, Some(stride)),
                left / stride * stride,
                stride,
            )
        } else if left >= 4 && offset % 4 == 0 {
            Natural::plain(uint, 4, 4)
        } else {
            let narrow = editor.globals.iter().find(|it| {
                matches!(it.op, Op::TypeInt | Op::TypeFloat) && editor.width(it.id) == 16
            });
            let narrow = narrow.ok_or_else(|| editor.unsupported("a member at an odd offset"))?;
            Natural::plain(narrow.id, 2, 2)
        };
        let size = natural.size;
        members.push(Member {
            natural,
            offset,
            role: Role::Made("padding"),
        });
        offset = offset.saturating_add(size);
    }
    Ok(())
}

fn measure(ty: Id, members: &[Member]) -> Natural {
    let alignment = members
        .iter()
        .map(|it| it.natural.alignment)
        .max()
        .unwrap_or(1);
    let end = members
        .last()
        .map_or(0, |it| it.offset.saturating_add(it.natural.size));
    Natural::plain(ty, round_up(end, alignment), alignment)
}

/// Adds the struct, and names and decorates the members that are not declared ones.
fn add_struct(editor: &mut Editor, members: &[Member]) -> Result<Id> {
    let ty = editor.module.fresh_id();
    let operands = [ty.0]
        .into_iter()
        .chain(members.iter().map(|it| it.natural.ty.0));
    let def = editor.make(Op::TypeStruct, &Vec::from_iter(operands))?;
    editor.module.globals.push(def);
    for (member, at) in members.iter().zip(0..) {
        let Role::Made(given) = member.role else {
            continue;
        };
        let mut name = vec![ty.0, at];
        encode_string(given, &mut name);
        editor.annotate(Op::MemberName, &name)?;
        editor.decorate_member(ty, at, Decoration::Offset, &[member.offset])?;
        if editor.def(editor.without_arrays(member.natural.ty)).op == Op::TypeMatrix {
            editor.decorate_member(ty, at, Decoration::ColMajor, &[])?;
            editor.decorate_member(
                ty,
                at,
                Decoration::MatrixStride,
                &[member.natural.alignment],
            )?;
        }
    }
    Ok(ty)
}
