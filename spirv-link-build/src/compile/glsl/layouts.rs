//! Supplies the `layout` statements that some stages require and that libraries mostly omit.

use spirv::{Decoration, StorageClass};

use super::scan::Outline;
use crate::analysis::Uses;
use crate::base::{Diagnostic, Stage};
use crate::compile::text::fault;
use crate::module::Module;

pub(super) const HELP: &str =
    "state the shader's `layout(...) in;` and `layout(...) out;` here too, or in a shared header";

/// A layout without which glslang refuses a `main`.
struct Needed {
    /// The default for a library that states none.
    default: &'static str,
    side: &'static str,
    /// Whether it gives the per-vertex arrays of that side their length.
    sizes_arrays: bool,
}

fn missing(outline: &Outline, stage: Stage) -> impl Iterator<Item = Needed> {
    const INPUTS: &str =
        "points lines lines_adjacency triangles triangles_adjacency quads isolines";
    const OUTPUTS: &str = "points lines triangles line_strip triangle_strip";
    // Each row starts with the qualifiers of which any one states the layout.
    let rows: &[(&str, &str, &str, bool)] = match stage {
        Stage::TessellationControl => &[("vertices", "vertices = 32", "out", true)],
        Stage::TessellationEvaluation => &[(INPUTS, "triangles", "in", false)],
        Stage::Geometry => &[
            (INPUTS, "triangles", "in", true),
            (OUTPUTS, "points", "out", false),
            ("max_vertices", "max_vertices = 1", "out", false),
        ],
        Stage::Mesh => &[
            (OUTPUTS, "triangles", "out", false),
            ("max_vertices", "max_vertices = 256", "out", true),
            ("max_primitives", "max_primitives = 256", "out", true),
        ],
        _ => &[],
    };
    let unstated = rows.iter().filter(|&&(words, _, side, _)| {
        let is_stated = |word: &str| outline.layouts.contains(&(word.into(), side.into()));
        !words.split(' ').any(is_stated)
    });
    unstated.map(|&(_, default, side, sizes_arrays)| Needed {
        default,
        side,
        sizes_arrays,
    })
}

/// The statements to put before a library's `main`.
pub(super) fn defaults(outline: &Outline, stage: Stage) -> String {
    let each = missing(outline, stage);
    each.map(|needed| format!("layout({}) {};\n", needed.default, needed.side))
        .collect()
}

/// Warns if the library uses an array whose length comes from a default layout.
pub(super) fn guessed_length(
    module: &Module,
    outline: &Outline,
    stage: Stage,
) -> Option<Diagnostic> {
    let needed = missing(outline, stage).find(|needed| needed.sizes_arrays)?;
    let class = match needed.side {
        "in" => StorageClass::Input,
        _ => StorageClass::Output,
    };
    let uses = Uses::new(module);
    let functions = module.functions.iter();
    let mut used = functions.flat_map(|function| uses.direct(function.def.id));
    let array = *used.find(|&&id| {
        let content = module.content_type(id);
        module.storage_class(id) == Some(class)
            && module.without_arrays(content) != content
            && module.decoration(id, Decoration::Patch).is_none()
    })?;
    let message = format!(
        "`{}` is sized for `layout({}) {}`, since this library states no such layout",
        module.display_name(array),
        needed.default,
        needed.side
    );
    Some(fault(message).at(module.location(array)).help(HELP))
}
