//! Where the function behind a prototype comes from, if several files define it.

use crate::compile::FileRole;
use crate::project::DiscoveredFile;

/// A kind of file that can supply a prototype.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Supplier {
    /// A file that is in the output already.
    Member,
    /// A module that a member takes in as text. Only the items that it names come along that way,
    /// so for any other function the module is linked as a library too.
    ComposedModule,
    /// A discovered file without an entry point.
    Library,
    /// A discovered header, a module that may need its importer's defines, or a file that a table lists.
    Fallback,
}

/// The first kind that defines a name supplies it. All its files that do are linked in, since only
/// the linker can tell overloads from duplicates.
pub(super) const PRECEDENCE: [Supplier; 4] = [
    Supplier::Member,
    Supplier::ComposedModule,
    Supplier::Library,
    Supplier::Fallback,
];

impl Supplier {
    pub fn of(file: &DiscoveredFile) -> Self {
        match file.role {
            FileRole::Standalone | FileRole::Library if !file.is_listed => Self::Library,
            _ => Self::Fallback,
        }
    }
}
