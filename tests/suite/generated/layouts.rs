//! Sizes, sample types, ranges and features that an API would refuse otherwise.

use super::{WGPU, generated, kernel, project, runs};

const RESULTS: &str = "@group(0) @binding(0) var<storage, read_write> results: vec4f;";

/// Makes each pipeline of the output `main`, which wgpu checks against its layout.
const CREATE: &str = "let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_features: main::wgpu::FEATURES, ..Default::default() };
    main::wgpu::pipelines::main(&pollster::block_on(adapter.request_device(&descriptor)).unwrap().0);";

#[test]
fn only_the_samplers_of_unfilterable_images_do_not_filter() {
    let declarations = format!(
        "{RESULTS} @group(0) @binding(1) var labels: texture_2d<u32>; @group(0) @binding(2) var heights: texture_2d<f32>;
        @group(0) @binding(3) var albedo: texture_2d<f32>; @group(0) @binding(4) var first: sampler;
        @group(0) @binding(5) var second: sampler; @group(0) @binding(6) var third: sampler;
        fn read(t: texture_2d<f32>, s: sampler) -> vec4f {{ return textureSampleLevel(t, s, vec2f(), 0.0); }}"
    );
    let body = "results = vec4f(textureGather(0, labels, first, vec2f())) + read(heights, second) + read(albedo, third);";
    let manifest =
        format!("{WGPU}generate.layout.heights.filtering = false\nlink.main.inputs = ['*']");
    for extra in [None, Some(("lib.glsl", "#version 450\nvoid unused() {}"))] {
        let project = project(
            &manifest,
            &[
                &[("main.wgsl", &*kernel(&declarations, body))],
                extra.as_slice(),
            ]
            .concat(),
        );
        let text = generated(&project);
        assert_eq!(
            ["NonFiltering", "::Filtering"].map(|it| text.matches(it).count()),
            [2, 1]
        );
        runs(&project, CREATE, &["wgpu", "pollster"]);
        project.edit(
            "spirv-link.toml",
            "link",
            "generate.layout.second.filtering = true\nlink",
        );
        project.build().fails(&["`second`", "`heights`"]);
    }
}

#[test]
fn storage_images_beyond_webgpus_need_the_adapters_own_formats() {
    for (image, is_needed) in [
        ("rgba8unorm, read_write", true),
        ("r8unorm, write", true),
        ("r32float, read_write", false),
        ("rgba8unorm, write", false),
    ] {
        let code = kernel(
            &format!("@group(0) @binding(0) var image: texture_storage_2d<{image}>;"),
            "textureStore(image, vec2(0), vec4(1.0));",
        );
        let project = project(WGPU, &[("main.wgsl", &code)]);
        assert_eq!(
            generated(&project).contains("ADAPTER_SPECIFIC_FORMAT_FEATURES"),
            is_needed,
            "{image}"
        );
        runs(&project, CREATE, &["wgpu", "pollster"]);
    }
}

#[test]
fn wgsls_stated_sizes_and_least_buffers_hold() {
    let library =
        "struct Last { gain: f32, @size(60) bias: f32 } struct Aligned { @align(32) first: f32 }
        struct Outer { turn: mat2x2f, inner: array<Last, 1> }";
    let declarations = "import package::lib::{Aligned, Last, Outer}; struct Trail { origin: vec4f, steps: array<f32> }
        @group(0) @binding(0) var<storage, read_write> trail: Trail; @group(0) @binding(1) var<uniform> last: Last;
        @group(0) @binding(2) var<storage> aligned: Aligned; @group(0) @binding(3) var<uniform> outer: Outer;";
    let main = kernel(
        declarations,
        "trail.steps[0] = last.bias + aligned.first + outer.turn[0].x;",
    );
    let sizes =
        "assert_eq!([types::Last::SIZE, types::Aligned::SIZE, types::Outer::SIZE], [64, 32, 80]);
        let bytes = |count| types::Trail::default().to_bytes_with(&vec![1.0; count]).len();";
    let files = [("main.wesl", &*main), ("lib.wesl", library)];
    runs(
        &project("", &files),
        &format!("{sizes} assert_eq!([1, 5].map(bytes), [20, 36]);"),
        &[],
    );
    runs(
        &project(WGPU, &files),
        &format!("{sizes} assert_eq!([1, 5].map(bytes), [32, 36]); {CREATE}"),
        &["wgpu", "pollster"],
    );
}

#[test]
fn a_huge_block_is_made_and_read_on_the_heap() {
    let code = "#version 450
        struct Layer { vec4 cells[524288]; }; layout(binding = 0) buffer Grid { uint count; Layer layers[2]; } grid;
        void main() { grid.layers[1].cells[grid.count] = vec4(1.0); }";
    let body = "let (mut grid, mut copy) = (types::Grid::boxed(), types::Grid::boxed());
        grid.layers[1].cells[524287][3] = 2.0;
        copy.read_in_place(&grid.to_bytes());
        assert!(copy == grid && copy.to_bytes().len() == 16 + (16 << 20));";
    runs(&project("", &[("main.comp", code)]), body, &[]);
}

#[test]
fn push_constant_ranges_that_overlap_become_one() {
    let stage = |members: &str, statement: &str| {
        format!(
            "#version 450\nlayout(push_constant) uniform Push {{ {members} }}; void main() {{ {statement} }}"
        )
    };
    let vertex = stage("vec4 place;", "gl_Position = place;");
    for (members, ranges) in [
        (
            "vec4 place; float depth;",
            "[(Stages::VERTEX | Stages::FRAGMENT, 0, 20)]",
        ),
        (
            "layout(offset = 16) float depth;",
            "[(Stages::VERTEX, 0, 16), (Stages::FRAGMENT, 16, 4)]",
        ),
    ] {
        let project = project(
            "",
            &[
                ("main.vert", &vertex),
                ("main.frag", &stage(members, "gl_FragDepth = depth;")),
            ],
        );
        runs(
            &project,
            &format!(
                "assert!(main::PUSH_CONSTANT_RANGES.iter().map(|it| (it.stages, it.offset, it.size)).eq({ranges}));"
            ),
            &[],
        );
    }
}

#[test]
fn an_array_of_a_specialized_length_takes_a_count() {
    let code = "#version 450
        layout(constant_id = 0) const int CASCADES = 2; layout(binding = 0) uniform sampler2D shadows[CASCADES * 2];
        void main() { gl_FragDepth = texture(shadows[CASCADES], vec2(0.5)).x; }";
    let project = project(
        "generate.ash = true\ngenerate.layout.shadows.count = 6",
        &[("main.frag", code)],
    );
    runs(
        &project,
        "assert_eq!(main::ash::set0_bindings()[0].descriptor_count, 6);",
        &["ash"],
    );
    project.edit("shaders/main.frag", "CASCADES * 2", "4");
    project.build().fails(&["`count` applies only to"]);
}
