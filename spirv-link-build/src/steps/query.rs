//! The questions that a compilation can ask about its defines and imports.

use std::fmt;

use crate::base::stored;

/// Something that a compilation can ask about. Packages go by their keys.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Query {
    Define(String),
    /// The crate that a package has under a name.
    Crate(String, String),
    /// The file of the module at a path in a package.
    File(String, Vec<String>),
    /// The interface of such a module, whose file has the name at the end.
    Interface(String, Vec<String>, String),
    /// Whether a package offers the items that it does not mark `public`.
    OffersUnmarked(String),
}

stored! {
    enum Query {
        0 => Define(name),
        1 => Crate(user, name),
        2 => File(package, path),
        3 => Interface(package, path, file),
        4 => OffersUnmarked(package),
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Define(name) => write!(f, "the define `{name}`"),
            Self::Crate(_, name) => write!(f, "the crate `{name}`"),
            Self::File(_, path) => write!(f, "the file of the module `{}`", path.join("::")),
            Self::Interface(.., file) => write!(f, "the interface of {file}"),
            Self::OffersUnmarked(_) => f.write_str("the use of `public` in a package"),
        }
    }
}
