//! Where the members of a struct lie.

use spirv::Decoration;

use crate::module::{Id, Module, decode_string};

/// How the matrices in a struct member lie, however many arrays are around them.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

/// What a struct's names and decorations say about one member.
#[derive(Clone)]
pub(crate) struct MemberFacts {
    pub ty: Id,
    pub name: String,
    pub offset: Option<u32>,
    pub location: Option<u32>,
    pub matrix: MatrixLayout,
    pub decorations: Vec<Decoration>,
}

/// The members of a struct, in one pass over its decorations; none for another type.
pub(crate) fn members_of(module: &Module, ty: Id) -> Vec<MemberFacts> {
    let blank = |ty| MemberFacts {
        ty,
        name: String::new(),
        offset: None,
        location: None,
        matrix: MatrixLayout::default(),
        decorations: Vec::new(),
    };
    let mut members: Vec<_> = module.members(ty).map(blank).collect();
    for (index, name) in module.member_names(ty) {
        if let Some(member) = members.get_mut(index as usize) {
            member.name = decode_string(name).0.into_owned();
        }
    }
    for decoration in module.decorations(ty) {
        if let Some(member) = decoration
            .member
            .and_then(|at| members.get_mut(at as usize))
            && let Some(kind) = decoration.known()
        {
            member.decorations.push(kind);
            let value = decoration.value();
            match kind {
                Decoration::Offset => member.offset = value,
                Decoration::Location => member.location = value,
                Decoration::MatrixStride => member.matrix.stride = value,
                Decoration::RowMajor => member.matrix.row_major = true,
                _ => {}
            }
        }
    }
    members
}
