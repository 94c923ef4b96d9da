//! Chooses the stage for a library that states none, from the built-ins that it uses.

use super::scan::Outline;
use crate::base::Map;
use crate::base::Stage::{self, *};
use crate::compile::preprocess::lines::Token;

const RAYS: &[Stage] = &[
    RayGeneration,
    ClosestHit,
    Miss,
    AnyHit,
    Intersection,
    Callable,
];

/// Words that the fragment stage lacks, with the stages that have them.
const WORDS: &[(&str, &[Stage])] = &[
    (
        "shared gl_GlobalInvocationID gl_LocalInvocationID gl_LocalInvocationIndex gl_WorkGroupID \
  gl_NumWorkGroups gl_WorkGroupSize gl_NumSubgroups gl_SubgroupID \
  memoryBarrierShared groupMemoryBarrier",
        &[Compute, Task, Mesh],
    ),
    ("barrier", &[Compute, Task, Mesh, TessellationControl]),
    ("taskPayloadSharedEXT", &[Task, Mesh]),
    ("EmitMeshTasksEXT", &[Task]),
    (
        "SetMeshOutputsEXT gl_MeshVerticesEXT gl_MeshPrimitivesEXT gl_PrimitiveTriangleIndicesEXT \
  gl_PrimitiveLineIndicesEXT gl_PrimitivePointIndicesEXT",
        &[Mesh],
    ),
    (
        "gl_VertexIndex gl_InstanceIndex gl_BaseVertex gl_BaseInstance gl_BaseVertexARB gl_BaseInstanceARB",
        &[Vertex],
    ),
    ("gl_DrawID gl_DrawIDARB", &[Vertex, Task, Mesh]),
    (
        "gl_Position gl_PointSize",
        &[
            Vertex,
            TessellationEvaluation,
            Geometry,
            TessellationControl,
            Mesh,
        ],
    ),
    (
        "gl_in",
        &[TessellationEvaluation, TessellationControl, Geometry],
    ),
    ("gl_InvocationID", &[TessellationControl, Geometry]),
    (
        "gl_TessLevelOuter gl_TessLevelInner gl_PatchVerticesIn",
        &[TessellationControl, TessellationEvaluation],
    ),
    ("gl_out", &[TessellationControl]),
    ("gl_TessCoord", &[TessellationEvaluation]),
    (
        "EmitVertex EndPrimitive EmitStreamVertex EndStreamPrimitive gl_PrimitiveIDIn",
        &[Geometry],
    ),
    ("gl_LaunchIDEXT gl_LaunchSizeEXT shaderRecordEXT", RAYS),
    (
        "rayPayloadEXT traceRayEXT",
        &[RayGeneration, ClosestHit, Miss],
    ),
    (
        "callableDataEXT executeCallableEXT",
        &[RayGeneration, ClosestHit, Miss, Callable],
    ),
    ("callableDataInEXT", &[Callable]),
    ("rayPayloadInEXT", &[ClosestHit, Miss, AnyHit]),
    (
        "gl_WorldRayOriginEXT gl_WorldRayDirectionEXT gl_RayTminEXT gl_RayTmaxEXT gl_IncomingRayFlagsEXT",
        &[ClosestHit, Miss, AnyHit, Intersection],
    ),
    (
        "hitAttributeEXT gl_InstanceID gl_InstanceCustomIndexEXT gl_GeometryIndexEXT gl_ObjectRayOriginEXT \
  gl_ObjectRayDirectionEXT gl_ObjectToWorldEXT gl_WorldToObjectEXT gl_ObjectToWorld3x4EXT \
  gl_WorldToObject3x4EXT",
        &[ClosestHit, AnyHit, Intersection],
    ),
    ("gl_HitTEXT gl_HitKindEXT", &[ClosestHit, AnyHit]),
    ("ignoreIntersectionEXT terminateRayEXT", &[AnyHit]),
    ("reportIntersectionEXT", &[Intersection]),
];

/// Returns `None` if the fragment stage will do, or if no one stage has all that the library uses.
pub(super) fn needed(tokens: &[Token], outline: &Outline) -> Option<Stage> {
    // A name that is not reserved may be the library's own, unless it is called and not declared.
    let is_built_in = |pair: &&[Token]| {
        let word = &pair[0].text;
        let is_reserved = word.starts_with("gl_") || word.ends_with("EXT") || pair[0].is("shared");
        is_reserved || pair[1].is("(") && !outline.declares(word)
    };
    let known = Map::<&str, &[Stage]>::from_iter(
        WORDS
            .iter()
            .flat_map(|&(words, stages)| words.split(' ').map(move |word| (word, stages))),
    );
    let found = tokens
        .windows(2)
        .filter(|pair| known.contains_key(&*pair[0].text));
    let mut needs = Vec::from_iter(found.filter(is_built_in).map(|pair| known[&*pair[0].text]));
    if has_vertex_interface(tokens) {
        needs.push(known["gl_Position"]);
    }
    needs
        .first()?
        .iter()
        .copied()
        .find(|stage| needs.iter().all(|it| it.contains(stage)))
}

/// Whether it writes what a fragment shader only reads, or declares what one cannot.
fn has_vertex_interface(tokens: &[Token]) -> bool {
    let is_flat = tokens.iter().any(|it| it.is("flat"));
    let interpolates =
        |word: &str| matches!(word, "flat" | "smooth" | "noperspective" | "centroid");
    tokens
        .windows(5)
        .any(|five| match [0, 1, 2, 3, 4].map(|at| &*five[at].text) {
            ["gl_ClipDistance" | "gl_CullDistance", "[", _, "]", "="] => true,
            ["gl_Layer" | "gl_ViewportIndex", "=", ..] => true,
            [")" | ";", "out", _, "{", _] => true,
            [")", "in", ty, ..] => {
                !is_flat
                    && ["int", "uint", "ivec", "uvec"]
                        .iter()
                        .any(|it| ty.trim_end_matches(['2', '3', '4']) == *it)
            }
            [word, "out", ..] | ["out", word, ..] => interpolates(word),
            _ => false,
        })
}
