//! The edges of wgpu's pipelines. `tests/apps/renderer.rs` draws with most of them.

use spirv_link_tests::project::Project;

use super::{WGPU, generated, project, runs};

const FRAGMENT: &str = "@fragment fn fs() -> @location(0) vec4f { return vec4f(1); }";

fn single(manifest: &str, source: &str) -> Project {
    project(&format!("{WGPU}{manifest}"), &[("main.wesl", source)])
}

fn vertex(parameters: &str) -> String {
    format!(
        "@vertex fn vs({parameters}) -> @builtin(position) vec4f {{ return vec4f(); }} {FRAGMENT}"
    )
}

#[test]
fn two_structs_of_one_name_are_two_buffers() {
    let project = single(
        "generate.vertex.skin_Vertex.step = 'instance'",
        &vertex("m: package::mesh::Vertex, s: package::skin::Vertex"),
    );
    project.write(
        "shaders/mesh.wesl",
        "struct Vertex { @location(0) position: vec4f }",
    );
    project.write(
        "shaders/skin.wesl",
        "struct Vertex { @location(1) weights: vec2f }",
    );
    runs(&project, "
        use main::vertex::{buffers, slots};
        assert_eq!((buffers::MeshVertex::SIZE, buffers::SkinVertex::SIZE, slots::SKIN_VERTEX), (16, 8, 1));
        assert_eq!(main::wgpu::VERTEX_BUFFERS[1].as_ref().unwrap().step_mode, wgpu::VertexStepMode::Instance);", &["wgpu"]);
}

#[test]
fn the_word_instance_is_found_beside_digits() {
    for (name, is_instance) in [
        ("Instance2D", true),
        ("Quad2instance", true),
        ("INSTANCE_3", true),
        ("Instanced", false),
    ] {
        let source = format!(
            "struct {name} {{ @location(0) at: f32 }} {}",
            vertex(&format!("it: {name}"))
        );
        assert_eq!(
            generated(&single("", &source)).contains("VertexStepMode::Instance"),
            is_instance,
            "{name}"
        );
    }
}

#[test]
fn every_vertex_input_has_a_format_or_an_error() {
    let halves = generated(&single(
        "",
        &format!(
            "enable f16; {}",
            vertex("@location(0) a: vec3h, @location(1) b: f32")
        ),
    ));
    assert!(
        halves.contains("Float16x4, offset: 0")
            && halves.contains("Float32, offset: 8")
            && halves.contains("fn vs_fs")
    );
    assert!(
        generated(&single("", &vertex("@location(0) at: vec2<f64>")))
            .contains("VERTEX_ATTRIBUTE_64BIT")
    );
    single("", &vertex("@location(0) id: u64"))
        .build()
        .fails(&["no vertex format for `id`"]);
}

#[test]
fn the_sampler_of_a_depth_texture_does_not_filter_unless_told() {
    let source = "@group(0) @binding(0) var depth: texture_depth_2d; @group(0) @binding(1) var near: sampler;
        fn read(t: texture_depth_2d, s: sampler) -> f32 { return textureSample(t, s, vec2f()); }
        @fragment fn fs() { _ = read(depth, near); }";
    assert!(generated(&single("", source)).contains("SamplerBindingType::NonFiltering"));
    let told = single("generate.layout.near.filtering = true", source);
    assert!(generated(&told).contains("SamplerBindingType::Filtering"));
}

#[test]
fn an_array_never_shares_a_group_with_a_uniform_buffer() {
    let resources = "@group(0) @binding(0) var all: binding_array<texture_2d<f32>, 4>; @group(0) @binding(1) var<uniform> pick: u32;";
    let together = format!("{resources} @fragment fn fs() {{ _ = textureDimensions(all[pick]); }}");
    let project = single("", &together);
    project.build().fails(&["`all` from main.wesl", "`pick`"]);
    project.write("spirv-link.toml", "target = 'wgpu'");
    project.build().fails(&["`all` from main.wesl", "`pick`"]);
    project.write(
        "spirv-link.toml",
        format!("{WGPU}bindings.pin.all = {{ set = 1, binding = 0 }}"),
    );
    assert!(generated(&project).contains("max_binding_array_elements_per_shader_stage: 4"));

    let apart = format!(
        "{resources} @fragment fn fs() {{ _ = textureDimensions(all[0]); }} @compute @workgroup_size(1) fn cs() {{ _ = pick; }}"
    );
    assert!(generated(&single("", &apart)).contains("pub mod for_cs"));
}

#[test]
fn mesh_stages_get_a_pipeline() {
    let source = "enable wgpu_mesh_shader;
        struct Corner { @builtin(position) at: vec4f, @location(0) shade: f32 }
        struct Face { @builtin(triangle_indices) corners: vec3u }
        struct Patch {
            @builtin(vertices) corners: array<Corner, 300>,
            @builtin(primitives) faces: array<Face, 1>,
            @builtin(vertex_count) corner_count: u32,
            @builtin(primitive_count) face_count: u32,
        }
        var<workgroup> made: Patch;
        var<task_payload> count: u32;
        @group(0) @binding(0) var<uniform> detail: u32;
        @task @payload(count) @workgroup_size(1) fn plan() -> @builtin(mesh_task_size) vec3u { count = detail; return vec3u(1); }
        @mesh(made) @payload(count) @workgroup_size(1) fn grow() { made.corner_count = count; }
        @fragment fn fs(@location(0) shade: f32) -> @location(0) vec4f { return vec4(shade); }";
    runs(&single("", source), "
        let _ = |device| main::wgpu::pipelines::plan_grow_fs(device, [wgpu::TextureFormat::R8Unorm]).create();
        assert!(main::wgpu::FEATURES.contains(wgpu::Features::EXPERIMENTAL_MESH_SHADER));
        assert_eq!({ main::wgpu::LIMITS }.max_mesh_output_vertices, 300);
        assert_eq!(main::wgpu::BindGroup0::layout_entries()[0].visibility, wgpu::ShaderStages::TASK);", &["wgpu"]);
}

#[test]
fn permutations_may_have_different_entry_points() {
    let source = format!(
        "override SIDE = 4u; @group(0) @binding(0) var<uniform> tint: vec4f;
        @if(MODE_COUNT) @compute @workgroup_size(SIDE) fn count() {{ _ = tint; }}
        @if(!MODE_COUNT) @vertex fn vs() -> @builtin(position) vec4f {{ return vec4f(); }}
        @if(MODE_FLAT) {FRAGMENT}
        @if(MODE_TINTED) @fragment fn tinted() -> @location(0) vec4f {{ return tint; }}"
    );
    let table = "generate.ash = true\n[link.main]\ninputs = ['main.wesl']\npermutations.MODE = ['count', 'depth', 'flat', 'tinted']";
    runs(&single(table, &source), "
        use main::{Key, entry_points, wgpu::pipelines};
        let names = |key| Vec::from_iter(entry_points(key).iter().map(|it| it.name)).join(\" \");
        assert_eq!(Vec::from_iter(Key::all().map(names)), [\"count\", \"vs\", \"vs fs\", \"vs tinted\"]);
        let stages = Key::all().map(|key| main::ash::stage_infos(Default::default(), key).len());
        assert_eq!(Vec::from_iter(stages), [1, 1, 2, 2]);
        let overrides = &main::Overrides { side: Some(8) };
        let sizes = Key::all().map(|key| overrides.entry_count(key).map(|it| it.workgroup_size[0]));
        assert_eq!(Vec::from_iter(sizes), [Some(8), None, None, None]);

        let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
        let (device, _) = &pollster::block_on(adapter.request_device(&Default::default())).unwrap();
        let made = Key::all().map(|key| {
            let flat = pipelines::vs_fs(device, key, overrides, [wgpu::TextureFormat::R8Unorm]);
            let flat = flat.map(|it| it.depth(wgpu::TextureFormat::Depth32Float, wgpu::CompareFunction::Less).create());
            (pipelines::count(device, key, overrides).is_some(), flat.is_some())
        });
        assert_eq!(Vec::from_iter(made), [(true, false), (false, true), (false, true), (false, false)]);", &["wgpu", "ash", "pollster"]);
}

#[test]
fn a_size_that_rust_cannot_compute_gets_no_method() {
    let source = "override SCALE = 1.5; override ROWS = 2u; @compute @workgroup_size(u32(SCALE * 4.0), ROWS) fn main() {}";
    let code = generated(&single("", source));
    assert!(code.contains("workgroup_size: [6, 2, 1]") && code.contains("must work out itself"));
    assert!(!code.contains("fn entry_main"));
}
