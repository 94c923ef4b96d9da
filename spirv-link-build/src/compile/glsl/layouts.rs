//! Supplies the `layout` statements that some stages require and that libraries mostly omit.

use super::scan::Outline;
use crate::base::Stage;

pub(super) const HELP: &str =
    "state the shader's `layout(...) in;` and `layout(...) out;` here too, or in a shared header";

/// The statements to put before a library's `main`, without which glslang refuses it.
pub(super) fn defaults(outline: &Outline, stage: Stage) -> String {
    const INPUTS: &str =
        "points lines lines_adjacency triangles triangles_adjacency quads isolines";
    const OUTPUTS: &str = "points lines triangles line_strip triangle_strip";
    // Each row starts with the qualifiers of which any one states the layout.
    let rows: &[(&str, &str, &str)] = match stage {
        Stage::TessellationControl => &[("vertices", "vertices = 32", "out")],
        Stage::TessellationEvaluation => &[(INPUTS, "triangles", "in")],
        Stage::Geometry => &[
            (INPUTS, "triangles", "in"),
            (OUTPUTS, "points", "out"),
            ("max_vertices", "max_vertices = 1", "out"),
        ],
        Stage::Mesh => &[
            (OUTPUTS, "triangles", "out"),
            ("max_vertices", "max_vertices = 256", "out"),
            ("max_primitives", "max_primitives = 256", "out"),
        ],
        _ => &[],
    };
    let unstated = rows.iter().filter(|&&(words, _, side)| {
        let is_stated = |word: &str| outline.layouts.contains(&(word.into(), side.into()));
        !words.split(' ').any(is_stated)
    });
    unstated
        .map(|(_, default, side)| format!("layout({default}) {side};\n"))
        .collect()
}
