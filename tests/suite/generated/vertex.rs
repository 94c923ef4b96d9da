//! How vertex inputs are divided among buffers. `tests/apps` draws with them.

use super::{WGPU, project, runs};

const SKINNED: &str = "#version 450
    layout(location = 0) in vec3 place; layout(location = 1) in uvec4 joints; layout(location = 2) in mat2 turn;
    layout(location = 4) in vec4 normal;
    void main() { gl_Position = vec4(place + vec3(joints), turn[1].x) + normal; }";
const DEPTH: &str =
    "#version 450\nlayout(location = 3) in vec4 normal; void main() { gl_Position = normal; }";
const BUFFERS: &str = "[generate.vertex]
    Mesh.attributes = { turn = 'snorm16x2', place = 'float32x3', normal = 'unorm10-10-10-2' }
    Skin = { step = 'instance', attributes = { joints = 'uint8x4' } }";

#[test]
fn a_buffer_of_the_manifest_is_the_same_for_a_stage_that_reads_less() {
    let project = project(
        &format!("{WGPU}{BUFFERS}"),
        &[("skinned.vert", SKINNED), ("depth.vert", DEPTH)],
    );
    let body = "let shown = |all: &[Option<wgpu::VertexBufferLayout>]| {
            let each = all.iter().flatten().flat_map(|it| it.attributes.iter().map(|own| (it.array_stride, own.shader_location, own.offset)));
            Vec::from_iter(each)
        };
        assert_eq!(shown(skinned::wgpu::VERTEX_BUFFERS), [(24, 2, 0), (24, 3, 4), (24, 0, 8), (24, 4, 20), (4, 1, 0)]);
        assert_eq!(shown(depth::wgpu::VERTEX_BUFFERS), [(24, 3, 20)]);
        let _: depth::vertex::buffers::Mesh = skinned::vertex::buffers::Mesh { turn_0: [-1, 0], turn_1: [0, 1], place: [0.0; 3], normal: 0 };
        assert_eq!((skinned::vertex::slots::SKIN, skinned::vertex::Vertex::SIZE), (1, 60));";
    runs(&project, body, &["wgpu"]);
}

#[test]
fn a_key_that_cannot_hold_is_an_error_at_its_line() {
    for (old, new, words) in [
        (
            "'uint8x4'",
            "'unorm8x4'",
            "`unorm8x4` cannot feed `joints` of `skinned`",
        ),
        ("'uint8x4'", "'uint8x3'", "did you mean"),
        ("joints =", "joins =", "did you mean `joints`?"),
        (
            "joints = 'uint8x4'",
            "place = 'float16x4'",
            "both hold location 0",
        ),
        (
            ", attributes = { joints = 'uint8x4' }",
            "",
            "no vertex stage reads a buffer `Skin`",
        ),
        ("'instance'", "'object'", "vertex, instance"),
    ] {
        project(&BUFFERS.replace(old, new), &[("skinned.vert", SKINNED)])
            .build()
            .fails(&[words, "spirv-link.toml:3"]);
    }
}

#[test]
fn a_buffer_of_one_output_comes_before_those_of_all() {
    let manifest = format!("{BUFFERS}\n'depth::Normals'.attributes = {{ normal = 'float16x4' }}");
    let project = project(
        &manifest,
        &[("skinned.vert", SKINNED), ("depth.vert", DEPTH)],
    );
    runs(
        &project,
        "assert_eq!([depth::vertex::buffers::Normals::SIZE, skinned::vertex::buffers::Mesh::SIZE], [8, 24]);",
        &[],
    );
}

#[test]
fn options_for_types_that_cannot_hold_are_refused() {
    for (keys, words) in [
        ("glam = true\nmint = true", "either `glam`'s or `mint`'s"),
        ("mint = true\nbytemuck = true", "cannot be cast to bytes"),
        (
            "ash = true\nderives = ['Hash)] struct X;']",
            "paths of derive macros",
        ),
    ] {
        project(&format!("[generate]\n{keys}"), &[("depth.vert", DEPTH)])
            .build()
            .fails(&[words, "spirv-link.toml:3"]);
    }
}
