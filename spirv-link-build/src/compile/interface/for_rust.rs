//! The constants and structs of a library, as generated code needs them.

use super::{Interface, Item, ItemKind, StructId, Type};
use crate::base::{Map, Set};
use crate::reflect::{self, LibraryItems, Member, Scalar, Shape, TypeId};

/// The items that all of `interfaces` have alike. Each is the same `file`, under other defines.
pub(crate) fn common_items(interfaces: &[&Interface], file: &str, text: &str) -> LibraryItems {
    let Some((&first, others)) = interfaces.split_first() else {
        return LibraryItems::default();
    };
    let others = Vec::from_iter(
        others
            .iter()
            .map(|other| Set::from_iter(other.items.iter().filter_map(|it| other.identity(it)))),
    );
    let mut layouter = Layouter {
        interface: first,
        items: LibraryItems::default(),
        structs: Vec::new(),
    };
    for at in 0..first.structs.len() {
        let made = layouter.structure(StructId(at));
        layouter.structs.push(made);
    }
    let Layouter {
        mut items, structs, ..
    } = layouter;
    for item in &first.items {
        if !first
            .identity(item)
            .is_some_and(|own| others.iter().all(|it| it.contains(&own)))
        {
            continue;
        }
        match item.kind {
            ItemKind::Struct(id) => items.structs.extend(structs[id.0].map(|it| it.id)),
            _ => items
                .info
                .constants
                .extend(item.kind.to_constant(&item.name, file)),
        }
    }
    items.docs = super::docs::doc_comments(text, &names_of(first));
    items
}

/// The members of each struct by its name. A constant has none.
fn names_of(interface: &Interface) -> Map<&str, Vec<&str>> {
    let each = interface.items.iter().filter_map(|item| {
        let members = match item.kind {
            ItemKind::Struct(id) => &interface.structs[id.0].members[..],
            ItemKind::Constant(..) => &[],
            _ => return None,
        };
        Some((&*item.name, members.iter().map(|it| &*it.0).collect()))
    });
    each.collect()
}

impl Interface {
    /// This is equal for a constant or a struct that two interfaces have alike.
    fn identity(&self, item: &Item) -> Option<String> {
        let rest = match &item.kind {
            ItemKind::Constant(ty, bits) => format!("{ty:?} {bits:?}"),
            ItemKind::Struct(id) => {
                let own = &self.structs[id.0];
                format!("{} {:?}", own.fingerprint, own.layout)
            }
            _ => return None,
        };
        Some(format!("{} {rest}", item.name))
    }
}

/// A type with the room that it takes in a storage buffer.
#[derive(Clone, Copy)]
struct Placed {
    id: TypeId,
    size: u64,
    align: u64,
}

/// Lays types out by WGSL's rules, which are those of std430.
struct Layouter<'a> {
    interface: &'a Interface,
    items: LibraryItems,
    /// This has `None` for a struct that no buffer can hold.
    structs: Vec<Option<Placed>>,
}

impl Layouter<'_> {
    fn add(&mut self, shape: Shape, size: u64, align: u64) -> Placed {
        let types = &mut self.items.types.types;
        types.push(reflect::Type::new(shape, size));
        let id = TypeId(types.len() - 1);
        Placed { id, size, align }
    }

    fn place(&mut self, ty: &Type) -> Option<Placed> {
        Some(match *ty {
            Type::Vector(Scalar::Bool, _) => return None,
            Type::Vector(scalar, 1) => {
                self.add(Shape::Scalar { scalar }, scalar.size(), scalar.size())
            }
            Type::Vector(scalar, components) => {
                let size = scalar.size() * u64::from(components);
                self.add(
                    Shape::Vector { scalar, components },
                    size,
                    scalar.vector_alignment(components),
                )
            }
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => {
                let stride = scalar.vector_alignment(rows);
                let shape = Shape::Matrix {
                    scalar,
                    columns,
                    rows,
                    stride,
                    row_major: false,
                };
                self.add(shape, stride * u64::from(columns), stride)
            }
            Type::Array(ref element, length) => {
                let (element, length) = (self.place(element)?, length.map(u64::from));
                let stride = element.size.checked_next_multiple_of(element.align)?;
                let shape = Shape::Array {
                    element: element.id,
                    length,
                    stride,
                };
                self.add(
                    shape,
                    stride.checked_mul(length.unwrap_or(0))?,
                    element.align,
                )
            }
            Type::Struct(id) => self.structs[id.0]?,
            _ => return None,
        })
    }

    fn structure(&mut self, id: StructId) -> Option<Placed> {
        let own = Some(&self.interface.structs[id.0]).filter(|it| it.reference.is_none())?;
        let (mut members, mut end, mut align) = (Vec::new(), 0_u64, 1);
        for (at, (name, ty)) in own.members.iter().enumerate() {
            let placed = self.place(ty)?;
            let offset = match &own.layout {
                Some(layout) => (*layout.offsets.get(at)?).into(),
                None => end.checked_next_multiple_of(placed.align)?,
            };
            (end, align) = (offset.checked_add(placed.size)?, placed.align.max(align));
            members.push(Member {
                name: name.clone(),
                offset,
                ty: placed.id,
            });
        }
        let name = own.name.clone();
        let mut placed = self.add(Shape::Struct { name, members }, end, align);
        placed.size = end.checked_next_multiple_of(align)?;
        if let Some(layout) = &own.layout {
            (placed.size, placed.align) = (layout.size.into(), layout.align.into());
            self.items.info.state_size(placed.id, placed.size);
        }
        Some(placed)
    }
}
