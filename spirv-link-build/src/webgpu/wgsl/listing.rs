//! A listing is a compiled WGSL file as text that can be linked without a parser.
//!
//! The link of the files' SPIR-V decides what each name means and where each resource goes. Its
//! answers are written into the holes of this text.

use std::ops::Range;

use crate::base::{Diagnostic, stored};

pub(crate) struct Listing {
    /// Each `enable` and `requires`, without its `;`.
    pub extensions: Vec<String>,
    /// Each `diagnostic(…)`.
    pub filters: Vec<String>,
    pub declarations: Vec<Declaration>,
    /// Why the file's SPIR-V cannot stand for its text. These apply only if it is linked as SPIR-V.
    pub spirv_errors: Vec<Diagnostic>,
    /// Why naga writes no SPIR-V for it. Its module then has its interface and calls, but no code.
    pub no_spirv: Option<String>,
}

/// The position of a declaration in its listing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Index(pub usize);

/// A hash that is equal for two types that are declared alike.
pub(crate) type Fingerprint = u64;

pub(crate) struct Declaration {
    pub name: String,
    pub kind: Kind,
    /// Its id in the file's SPIR-V, or 0.
    pub number: u32,
    pub text: String,
    /// The ranges of `text` that the link fills in. They are sorted and do not overlap.
    pub holes: Vec<(Range<usize>, Hole)>,
    /// Its parameters and local declarations.
    pub locals: Vec<String>,
    /// The names in it that WGSL itself declares.
    pub predeclared: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Hole {
    Name(Index),
    /// The argument of `@group`.
    Group,
    /// The argument of `@binding`.
    Binding,
    /// The whole of `@id(…)`, or where it would stand.
    Id,
}

pub(crate) enum Kind {
    Constant,
    /// The range of the text that holds the aliased type.
    Alias(Range<usize>),
    Struct {
        fingerprint: Fingerprint,
        members: Vec<(String, Ty)>,
    },
    /// The fingerprint covers the address space, but not the access.
    Variable {
        fingerprint: Fingerprint,
        is_writable: bool,
    },
    Override(Override),
    Function(Function),
}

#[derive(Clone, Copy)]
pub(crate) struct Override {
    pub has_id: bool,
    pub is_required: bool,
    /// Whether the compiled file declares it, and not a module that it imports.
    pub is_own: bool,
    /// Where its default starts in the text, if it has one.
    pub default: usize,
}

pub(crate) struct Function {
    pub is_prototype: bool,
    pub parameters: Vec<(String, Ty)>,
    pub result: Option<Ty>,
    /// Where its body starts in the text.
    pub body: usize,
    /// The indices of the listing's filters that no attribute of the function overrides.
    pub filters: Vec<usize>,
}

/// The parts of a type that are needed to convert it to another with the same members.
pub(crate) enum Ty {
    /// It holds no struct.
    Plain,
    Struct(Index),
    Array(Box<Ty>, u32),
    Pointer(Box<Ty>),
}

stored! {
    struct Listing { extensions, filters, declarations, spirv_errors, no_spirv }
    struct Index(index)
    struct Declaration { name, kind, number, text, holes, locals, predeclared }
    struct Override { has_id, is_required, is_own, default }
    struct Function { is_prototype, parameters, result, body, filters }
}

stored! {
    enum Hole { 0 => Name(a), 1 => Group, 2 => Binding, 3 => Id }
    enum Kind {
        0 => Constant,
        1 => Alias(a),
        2 => Struct { fingerprint, members },
        3 => Variable { fingerprint, is_writable },
        4 => Override(a),
        5 => Function(a),
    }
    enum Ty { 0 => Plain, 1 => Struct(a), 2 => Array(a, b), 3 => Pointer(a) }
}
