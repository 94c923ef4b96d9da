//! The inputs and outputs of entry points.

use super::*;

fn stage_variable(name: &str, class: &str, ty: &str, location: u32) -> String {
    format!("var %{name} {class} {ty}; OpDecorate %{name} Location {location}")
}

fn shader(declarations: &str) -> String {
    format!("{declarations}; import fn %f %void; fragment %main; %c = OpFunctionCall %void %f; end")
}

fn reader(ty: &str, location: u32) -> String {
    format!(
        "{}; export fn %f %void; %x = OpLoad {ty} %theirs; end",
        stage_variable("theirs", "Input", ty, location)
    )
}

#[test]
fn a_list_gains_what_is_reached_and_loses_nothing() {
    let a = shader(
        &[
            stage_variable("unused", "Input", "%f32", 0),
            stage_variable("color", "Output", "%vec4", 0),
        ]
        .join(";"),
    );
    let b = format!(
        "{}; {}",
        reader("%vec2", 1),
        stage_variable("spare", "Input", "%f32", 2)
    );
    for flags in ["", "--remove-dead-code"] {
        link(flags, &[&a, &b]).has(1, "\"main\" %unused %color %theirs$");
    }
}

#[test]
fn from_1_4_a_list_has_every_reached_variable() {
    let library = "uniform %light 0 1; var %state Private %f32; export fn %f %void; %x = read %light; OpStore %state %x; end";
    link("", &[&shader(""), library]).has(1, "Fragment %main \"main\"$");
    link(
        "",
        &[&shader("version 1.4"), &format!("version 1.4; {library}")],
    )
    .has(1, "\"main\" %light %state$");
}

#[test]
fn equal_inputs_on_one_location_are_one() {
    link(
        "",
        &[
            &shader(&stage_variable("mine", "Input", "%vec2", 1)),
            &reader("%vec2", 1),
        ],
    )
    .has(1, "Location 1");
}

#[test]
fn different_inputs_on_one_location_are_refused() {
    let a = shader(&stage_variable("mine", "Input", "%vec4", 1));
    try_link("", &[&a, &reader("%vec2", 1)]).fails(&[
        "location 1",
        "`mine` (a.spv)",
        "`theirs` (b.spv)",
        "vec4<f32>",
        "vec2<f32>",
    ]);
    try_link(
        "",
        &[&a, &(reader("%vec4", 1) + "; OpDecorate %theirs Flat")],
    )
    .fails(&["location 1", "interpolation"]);
}

#[test]
fn a_matrix_or_array_takes_several_locations() {
    for wide in [
        "%wide = OpTypeMatrix %vec4 4",
        "%wide = OpTypeArray %vec4 %u_4",
    ] {
        let a = shader(&format!(
            "{wide}; {}",
            stage_variable("mine", "Input", "%wide", 0)
        ));
        try_link("", &[&a, &reader("%vec4", 3)]).fails(&["location 3"]);
        link("", &[&a, &reader("%vec4", 4)]).has(2, "Location");
    }
}

#[test]
fn components_share_a_location() {
    let a = shader(&stage_variable("mine", "Input", "%vec2", 0));
    link(
        "",
        &[
            &a,
            &(reader("%vec2", 0) + "; OpDecorate %theirs Component 2"),
        ],
    )
    .has(2, "Location 0");
    try_link(
        "",
        &[
            &a,
            &(reader("%vec2", 0) + "; OpDecorate %theirs Component 1"),
        ],
    )
    .fails(&["location 0"]);
}

#[test]
fn a_library_writes_the_output_of_its_shader() {
    let (project, output) = build(&[
        (
            "main.vert",
            "#version 450\nvoid place(int index);\nvoid main() { place(gl_VertexIndex); gl_Position.w = 1; }",
        ),
        (
            "place.vert.glsl",
            "#version 450\nvoid place(int index) { gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, index % 2 * 4 - 1, 0, 0); }",
        ),
        (
            "main.frag",
            "#version 450\nlayout(location = 0) out vec4 color;\nvoid tint();\nvoid main() { color = vec4(1, 2, 3, 4); tint(); }",
        ),
        (
            "tint.glsl",
            "#version 450\nlayout(location = 0) out vec4 target;\nvoid tint() { target.g *= 5; }",
        ),
    ]);
    output.has(1, "BuiltIn Position").has(1, "Location 0");
    Run::built(&project, "main").expect(Via::Vulkan, &[1.0, 10.0, 3.0, 4.0]);
}

/// glslang declares all of `gl_PerVertex`, sized by what the file uses; naga only the position.
#[test]
fn builtin_blocks_that_differ_are_joined() {
    let fragment = (
        "main.frag",
        "#version 450\nlayout(location = 0) out vec4 color;\nvoid main() { color = vec4(7); }",
    );
    let library = (
        "place.vert.glsl",
        "#version 450\nvoid place() { gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0, 0); }",
    );
    let shader = "#version 450\nout gl_PerVertex { vec4 gl_Position; };\nvoid place();\nvoid main() { place(); gl_Position.w = 1; }";
    let (project, output) = build(&[("main.vert", shader), library, fragment]);
    output.has(1, "BuiltIn Position");
    Run::built(&project, "main").expect(Via::Vulkan, &[7.0]);
}

#[test]
fn a_builtin_is_flat_in_just_the_stages_that_want_it() {
    let head = "#version 450\n#extension GL_EXT_multiview : require\n";
    let (_, output) = build(&[
        (
            "main.vert",
            &format!("{head}float view();\nvoid main() {{ gl_Position = vec4(view()); }}"),
        ),
        (
            "main.frag",
            &format!(
                "{head}layout(location = 0) out vec4 color;\nfloat view();\nvoid main() {{ color = vec4(view()); }}"
            ),
        ),
        (
            "view.glsl",
            &format!("{head}float view() {{ return gl_ViewIndex; }}"),
        ),
    ]);
    output.has(2, "BuiltIn ViewIndex").has(1, " Flat$");
}
