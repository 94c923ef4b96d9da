//! What a source file tells generated code, and its SPIR-V does not.

use super::types::Scalar;
use crate::base::{Map, Set, Stored, stored};

/// A constant with more numbers gets no Rust constant.
const MOST_NUMBERS: usize = 1024;

#[derive(Default)]
pub(crate) struct SourceInfo {
    pub constants: Vec<Constant>,
    pub sizes: Vec<StatedSize>,
    pub vertex_structs: Vec<VertexStruct>,
    pub included: Vec<IncludedResource>,
    /// The file and the name of each override that has no default.
    pub required: Vec<(String, String)>,
    /// Pairs of a file and the file that imports it, on the ways to those that declare resources.
    pub importers: Vec<(String, String)>,
    /// The name of each buffer reference, with the alignment of its addresses.
    pub reference_alignments: Vec<(String, u32)>,
}

/// A number, a vector, a matrix or an array of those.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub name: String,
    /// The file that declares it.
    pub file: String,
    pub scalar: Scalar,
    /// The lengths of its arrays, columns and vectors, the outermost first.
    pub lengths: Vec<u32>,
    pub bits: Vec<u64>,
    /// Whether a `#define` gives it.
    pub is_macro: bool,
}

/// A struct whose size follows from `@size` or `@align`.
pub(crate) struct StatedSize {
    pub name: String,
    pub offsets: Vec<u32>,
    pub size: u32,
}

/// A struct that a vertex stage takes as a parameter.
#[derive(Clone)]
pub(crate) struct VertexStruct {
    pub entry_point: String,
    pub name: String,
    pub file: String,
    pub locations: Vec<u32>,
}

/// A resource that a GLSL file has from a header.
#[derive(Clone)]
pub(crate) struct IncludedResource {
    pub name: String,
    pub file: String,
    pub header: String,
}

impl Constant {
    /// Returns `None` if it is too large, or its name starts with `_`.
    pub fn new(
        name: &str,
        file: &str,
        scalar: Scalar,
        lengths: Vec<u32>,
        bits: &[u64],
    ) -> Option<Self> {
        (bits.len() <= MOST_NUMBERS && !name.starts_with('_')).then(|| Self {
            name: name.into(),
            file: file.into(),
            scalar,
            lengths,
            bits: bits.into(),
            is_macro: false,
        })
    }
}

impl SourceInfo {
    pub fn to_record_unless_empty(&self) -> Vec<u8> {
        let count = self.constants.len()
            + self.sizes.len()
            + self.vertex_structs.len()
            + self.included.len()
            + self.required.len()
            + self.importers.len()
            + self.reference_alignments.len();
        if count > 0 {
            self.to_record()
        } else {
            Vec::new()
        }
    }
}

/// The name of a file without folders and extensions, by which generated code calls it.
pub(crate) fn module_name(file: &str) -> &str {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.split('.').next().unwrap_or(name)
}

/// This is equal for the names that may be spelt alike in Rust.
pub(super) fn name_key(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Tells apart the items of one name that come from several modules, by putting each one's module before
/// it. Each item is a name and its file. The result does not depend on the items' order.
pub(crate) fn qualify_by_module(items: &[(&str, &str)]) -> Vec<String> {
    let path = |file: &str| {
        let folder = &file[..file.rfind('/').map_or(0, |at| at + 1)];
        format!("{folder}{}", module_name(file))
    };
    let mut modules = Map::<String, Set<String>>::new();
    for &(name, file) in items {
        modules
            .entry(name_key(name))
            .or_default()
            .insert(path(file));
    }
    let qualify = |&(name, file): &(&str, &str)| {
        let (paths, own) = (&modules[&name_key(name)], path(file));
        // It takes as few folders as tell it from the others.
        let starts = own.rmatch_indices('/').map(|it| it.0 + 1);
        let mut endings = starts.map(|at| &own[at..]);
        let is_unique = |ending: &&str| {
            let others = paths.iter().filter(|it| **it != own);
            others
                .into_iter()
                .all(|it| it != ending && !it.ends_with(&format!("/{ending}")))
        };
        match paths.len() {
            1 => name.into(),
            _ => format!(
                "{}_{name}",
                endings.find(is_unique).unwrap_or(&own).replace('/', "_")
            ),
        }
    };
    items.iter().map(qualify).collect()
}

stored! {
    struct SourceInfo { constants, sizes, vertex_structs, included, required, importers, reference_alignments }
    struct Constant { name, file, scalar, lengths, bits, is_macro }
    struct StatedSize { name, offsets, size }
    struct VertexStruct { entry_point, name, file, locations }
    struct IncludedResource { name, file, header }
}
