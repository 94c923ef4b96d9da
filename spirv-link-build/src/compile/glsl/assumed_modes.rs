//! glslang folds a file's own `layout` into its code: a fixed workgroup size, and the lengths of arrays
//! such as `gl_in`. A function that depends on one of those is right only for a caller with the same
//! layout, so the linker is told what it has assumed.

use spirv::{Decoration, ExecutionMode, StorageClass};

use super::items::statements;
use crate::base::{Set, Stage};
use crate::compile::compiled::{functions_by_name, note_of};
use crate::compile::preprocess::as_written::globals;
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::output::Preprocessed;
use crate::module::Module;

/// The modes that state a layout, and the names whose meaning it decides.
struct Layout {
    modes: Vec<Vec<u32>>,
    names: Vec<String>,
}

/// Returns the names of the declarations that depend on the file's layout. `has_open_size` says that
/// the linker supplies the workgroup size.
pub(super) fn mark(
    module: &mut Module,
    shader: &Preprocessed,
    stage: Stage,
    has_open_size: bool,
) -> Set<String> {
    let mut all = Set::new();
    for layout in layouts(module, stage, has_open_size) {
        let names = dependants(&shader.tokens, layout.names);
        if names.is_empty() {
            continue;
        }
        let functions = functions_by_name(module)
            .into_iter()
            .filter(|it| names.contains(&it.0));
        for function in functions.flat_map(|it| it.1) {
            let location = module.location(function);
            let note = note_of(module, function);
            note.location = location;
            note.assumed_modes.extend(layout.modes.iter().cloned());
        }
        all.extend(names);
    }
    all
}

fn layouts(module: &Module, stage: Stage, has_open_size: bool) -> Vec<Layout> {
    use ExecutionMode::*;
    use StorageClass::{Input, Output};
    let Some(main) = module.entry_points.first().map(|it| it.function) else {
        return Vec::new();
    };
    let stated = module.layout_modes(main);
    let layout = |kinds: &[ExecutionMode], built_ins: &str, arrays: Vec<String>| {
        let is_among = |it: &&Vec<u32>| kinds.iter().any(|&kind| kind as u32 == it[0]);
        Layout {
            modes: stated.iter().filter(is_among).cloned().collect(),
            names: built_ins
                .split(' ')
                .map(String::from)
                .chain(arrays)
                .collect(),
        }
    };
    let arrays = |class, is_per_primitive| {
        let ids = module.variables_in(class).into_iter().filter(|&id| {
            let ty = module.content_type(id);
            module.without_arrays(ty) != ty
                && module.builtins_of(id).is_empty()
                && !module.is_wholly(id, Decoration::Patch)
                && module.is_wholly(id, Decoration::PerPrimitiveEXT) == is_per_primitive
        });
        Vec::from_iter(ids.filter_map(|id| module.resource_name(id)))
    };
    let primitives = [
        InputPoints,
        InputLines,
        InputLinesAdjacency,
        Triangles,
        InputTrianglesAdjacency,
    ];
    let mut layouts = match stage {
        Stage::Geometry => vec![layout(&primitives, "gl_in", arrays(Input, false))],
        Stage::TessellationControl => {
            vec![layout(&[OutputVertices], "gl_out", arrays(Output, false))]
        }
        Stage::Mesh => {
            let built_ins = "gl_MeshPrimitivesEXT gl_PrimitivePointIndicesEXT gl_PrimitiveLineIndicesEXT \
                gl_PrimitiveTriangleIndicesEXT";
            vec![
                layout(
                    &[OutputVertices],
                    "gl_MeshVerticesEXT",
                    arrays(Output, false),
                ),
                layout(&[OutputPrimitivesEXT], built_ins, arrays(Output, true)),
            ]
        }
        _ => Vec::new(),
    };
    if stage.has_workgroups() && !has_open_size {
        layouts.push(layout(&[LocalSize], "gl_WorkGroupSize", Vec::new()));
    }
    layouts
}

/// The declarations that mention one of `roots`, or another such declaration before them.
fn dependants(tokens: &[Token], roots: Vec<String>) -> Set<String> {
    let (roots, mut found) = (Set::from_iter(roots), Set::new());
    for (_, statement) in statements(tokens) {
        let mut names = statement.iter().filter(|it| it.is_name());
        if names.any(|it| roots.contains(&*it.text) || found.contains(&*it.text)) {
            let declared = globals(statement).names.into_iter();
            found.extend(
                declared
                    .map(|it| it.text.to_string())
                    .filter(|it| it != "layout"),
            );
        }
    }
    found
}
