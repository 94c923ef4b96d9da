use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{pipeline, project, source};

#[track_caller]
fn refused(project: &Project, words: &[&str]) {
    let ran = project.build().fails(words);
    assert!(
        ran.stderr.contains("wgpu target does not support"),
        "{}",
        ran.stderr
    );
    assert!(!ran.stderr.contains("panicked"), "{}", ran.stderr);
    assert!(!project.out_dir().join("main.spv").exists());
}

/// The library, whose function `get` the shader calls, is what the error must name.
#[track_caller]
fn refused_in_library(library: &str, words: &[&str]) {
    let main = source("float get(); void main() { put(get()); }");
    let library = format!("#version 460\n{library}\n");
    let project = project(&[("main.comp", &main), ("lib.comp.glsl", &library)]);
    refused(&project, &[words, &["--> lib.comp.glsl"]].concat());
}

#[test]
fn other_stages() {
    let code = "#version 460
        layout(points) in; layout(points, max_vertices = 1) out;
        void main() { EmitVertex(); }";
    refused(&project(&[("main.geom", code)]), &["geometry", "main.geom"]);
}

#[test]
fn texel_buffers() {
    refused_in_library(
        "layout(binding = 5) uniform samplerBuffer texels;
        float get() { return texelFetch(texels, 0).x; }",
        &["texel buffer", "`texels`"],
    );
}

#[test]
fn buffer_references() {
    refused_in_library(
        "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { float value; };
        layout(push_constant) uniform Push { Far far; };
        float get() { return far.value; }",
        &["buffer reference"],
    );
}

#[test]
fn arrays_of_buffers() {
    refused_in_library(
        "layout(binding = 5) uniform Light { vec4 color; } lights[2];
        float get() { return lights[1].color.x; }",
        &["array of buffers", "`lights`"],
    );
}

#[test]
fn a_comparison_at_another_level() {
    refused_in_library(
        "layout(binding = 5) uniform sampler2DShadow shadow;
        float get() { return textureLod(shadow, vec3(0), 2.0); }",
        &["depth comparison", "`get`"],
    );
}

#[test]
fn a_fetch_from_an_array_of_images() {
    refused_in_library(
        "layout(binding = 5) uniform sampler2D images[2];
        float get() { return texelFetch(images[1], ivec2(0), 0).x; }",
        &["OpImageFetch", "`images`"],
    );
}

#[test]
fn an_image_without_a_format() {
    refused_in_library(
        "layout(binding = 5) writeonly uniform image2D canvas;
        float get() { imageStore(canvas, ivec2(0), vec4(0)); return 0.0; }",
        &["without a format", "`canvas`"],
    );
}

#[test]
fn a_gather_whose_offset_naga_would_drop() {
    refused_in_library(
        "layout(binding = 5) uniform sampler2D image;
        float get() { return textureGatherOffset(image, vec2(0), ivec2(gl_WorkGroupID)).x; }",
        &["offset", "`get`"],
    );
}

#[test]
fn what_makes_naga_panic() {
    refused_in_library(
        "layout(binding = 5) buffer Counts { uvec2 counts; };
        float get() { return atomicAdd(counts.y, 1u); }",
        &["OpAtomicIAdd", "`get`"],
    );
}

#[test]
fn subpass_inputs_and_packed_locations() {
    let fragment = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput below;
        PIXEL void main() { pixel = subpassLoad(below); }";
    refused(&pipeline("", "", fragment), &["subpass input", "main.frag"]);
    let packed = "layout(location = 0, component = 1) out float second;";
    let project = pipeline(
        packed,
        "second = 1;",
        "PIXEL void main() { pixel = vec4(0); }",
    );
    refused(&project, &["`component`", "`second`", "main.vert"]);
}

#[test]
fn the_link_command_checks_too() {
    let code = "#version 460
        layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(gl_HelperInvocation); }";
    let project = Project::new(&[]);
    project.write("in.spv", tools::glslang(code, "frag", &[]));
    let ran = project.run(&["link", "--target-env", "wgpu", "in.spv", "-o", "out.spv"]);
    ran.fails(&["HelperInvocation", "in.spv"]);
    assert!(!project.path("out.spv").exists());
}

#[test]
fn draw_parameters() {
    let project = pipeline("", "gl_Position.z = gl_BaseVertex;", "PIXEL void main() {}");
    refused(&project, &["`BaseVertex`", "main.vert"]);
}

#[test]
fn an_image_and_a_sampler_on_one_slot_need_a_policy() {
    let code = "#version 460
        layout(binding = 0) uniform texture2D image; layout(binding = 0) uniform sampler nearest;
        layout(location = 0) out vec4 pixel;
        void main() { pixel = texture(sampler2D(image, nearest), vec2(0)); }";
    let project = Project::new(&[]);
    project.write("in.spv", tools::glslang(code, "frag", &[]));
    let args = ["link", "--target-env", "wgpu", "in.spv", "-o", "out.spv"];
    project
        .run(&args)
        .fails(&["`image`", "`nearest`", "--on-collision"]);
    project
        .run(&[&args[..], &["--on-collision", "next-free"]].concat())
        .ok();
}

#[test]
fn layered_images_of_one_dimension() {
    refused_in_library(
        "layout(binding = 5) uniform sampler1DArray ramps;
        float get() { return textureLod(ramps, vec2(0), 0.0).x; }",
        &["layered 1D image", "`ramps`"],
    );
}

#[test]
fn a_copy_that_would_take_too_many_instructions() {
    let code = source(
        "layout(binding = 2, row_major) readonly buffer Big { mat4 all[5000]; };
        void main() { mat4 copy[5000] = all; put(copy[n(1)][0]); }",
    );
    project(&[("main.comp", &code)])
        .build()
        .fails(&["100000 instructions", "main.comp"]);
}

#[test]
fn the_instruction_that_naga_refuses_is_the_one_that_is_named() {
    let code = "#version 460\n#extension GL_AMD_gpu_shader_half_float : require
        layout(location = 0) out float color; float first(float a, float b, float c) { return a; }
        void main() { float x = first(gl_FragCoord.x, 1.0, 2.0); color = float(dFdx(float16_t(x))); }";
    refused(
        &project(&[("main.frag", code)]),
        &["`OpDPdx`", "main.frag:4"],
    );
}
