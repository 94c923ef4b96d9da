//! Resources that files declare in different ways, and what glslang gets wrong about them.

use spirv_link_tests::gpu::{Resource, Run, Via};

use super::{builds, comp, lib, project, set_target, wgsl};

#[test]
fn a_block_that_leaves_out_its_last_members_is_the_same_block() {
    let block = |members: &str| {
        format!("layout(binding = 1) uniform Frame {{ float a; {members} }} frame;")
    };
    let (short, long) = (block(""), block("float b;"));
    let files = [
        (
            "main.comp",
            &*comp(
                &format!("{short} float last();"),
                "v[0] = frame.a; v[1] = last();",
            ),
        ),
        (
            "lib.glsl",
            &lib(&format!("{long} float last() {{ return frame.b; }}")),
        ),
    ];
    for files in [files, [files[1], files[0]]] {
        let project = project(&files);
        for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
            set_target(&project, target);
            assert_eq!(builds(&project).matches(" Binding ").count(), 2);
            Run::built(&project, "main")
                .named("frame", Resource::Uniform(vec![3.0, 5.0, 0.0, 0.0]))
                .expect(via, &[3.0, 5.0]);
        }
    }
}

#[test]
fn shaders_that_never_meet_keep_their_own_blocks() {
    let shader = |members: &str| {
        comp(
            &format!("layout(binding = 1) uniform Frame {{ float a; {members} }} frame;"),
            "v[0] = frame.a;",
        )
    };
    let project = project(&[("a.comp", &shader("")), ("b.comp", &shader("vec4 b;"))]);
    project.edit(
        super::MANIFEST,
        "\"b.comp\"",
        "{ path = 'b.comp', rename-entry = { main = 'b' } }",
    );
    assert_eq!(builds(&project).matches("Binding 1").count(), 2);
}

#[test]
fn a_table_that_two_files_index_by_constants_has_no_length() {
    let table = "layout(binding = 1) uniform texture2D table[];\n";
    let start = format!("#extension GL_EXT_samplerless_texture_functions : require\n{table}");
    let main = comp(
        &format!("{start}float far();"),
        "v[0] = texelFetch(table[0], ivec2(0), 0).g; v[1] = far();",
    );
    let library = lib(&format!(
        "{start}float far() {{ return texelFetch(table[2], ivec2(0), 0).g; }}"
    ));
    let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
    assert_eq!(builds(&project).matches(" Binding ").count(), 2);
    assert_eq!(
        project.report()["outputs"]["main"]["bindings"][1]["count"],
        0
    );
}

#[test]
fn an_outdated_copy_of_a_struct_is_a_warning_under_any_policy() {
    let camera = |members: &str| {
        format!(
            "struct Camera {{ {members} }}\n@group(0) @binding(1) var<uniform> camera: Camera;\n"
        )
    };
    let main = wgsl(
        &(camera("zoom: f32") + "fn aspect() -> f32;"),
        "v[0] = camera.zoom * aspect();",
    );
    let library = camera("aspect: f32, zoom: f32") + "fn aspect() -> f32 { return camera.aspect; }";
    let project = super::configured(
        "bindings.on-collision = 'next-free'",
        "",
        &[("main.wgsl", &main), ("lib.wgsl", &library)],
    );
    project.build().exits(
        0,
        &[
            "warning: `camera`",
            "main.wgsl:2",
            "lib.wgsl:2",
            "aspect: f32 at 0",
        ],
    );
}

#[test]
fn what_lies_within_an_array_of_computed_length_is_refused() {
    let build = |declarations: &str, read: &str| {
        let main = comp(
            &format!("layout(constant_id = 0) const int N = 2;\n{declarations}"),
            &format!("v[0] = {read};"),
        );
        project(&[("main.comp", &main)]).build()
    };
    let inner = "struct Inner { float pairs[N * 2]; };";
    let block =
        |members: &str| format!("{inner} layout(binding = 1) buffer Data {{ {members} }} data;");
    build(&block("float pairs[N * 2]; float after;"), "data.after").fails(&[
        "`pairs`",
        "`after`",
        "main.comp:3",
    ]);
    build(&block("Inner inner; float after;"), "data.after").fails(&["`inner`", "`after`"]);
    build(&block("Inner all[];"), "data.all[1].pairs[0]").fails(&["`pairs`", "next element"]);
    build(&block("float before; float pairs[N * 2];"), "data.before").ok();
}

#[test]
fn a_storage_image_keeps_its_format_through_calls() {
    let library = lib(
        "void _paint(writeonly image2D it) { imageStore(it, ivec2(1, 0), vec4(7.0)); }
void paint(writeonly image2D it) { _paint(it); }",
    );
    let main = comp(
        "layout(binding = 1, r32f) uniform image2D canvas; void paint(writeonly image2D it);",
        "paint(canvas); memoryBarrierImage(); v[0] = imageLoad(canvas, ivec2(1, 0)).x;",
    );
    let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
    assert!(!builds(&project).contains("Unknown"));
    Run::built(&project, "main").expect(Via::Vulkan, &[7.0]);
}
