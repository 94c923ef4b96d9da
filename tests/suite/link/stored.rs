//! A library that a user stored must link in every later version.

use super::*;

/// Library format 1, with a note for each kind of declaration. Never edit it.
const FORMAT_1: &str = include_str!("../../fixtures/library-format-1.spvasm");

#[test]
fn a_library_of_format_1_keeps_its_overloads_directions_and_initialisers() {
    let shader = |prototype: &str| {
        format!(
            "#version 450\nlayout(binding = 0) buffer Data {{ float data[]; }};\nfloat scale(float x);\nvec2 scale(vec2 v);\n{prototype};\n\
             void main() {{ float x = 1; fill(x); data[0] = scale(2); data[1] = scale(vec2(3)).y; data[2] = x; }}"
        )
    };
    let project = project_of(
        "",
        &[
            ("main.comp", &shader("void fill(out float x)")),
            ("lib.spv", ""),
        ],
    );
    project.write("lib.spv", tools::assemble(FORMAT_1));
    project.build().ok();
    Run::built(&project, "main")
        .uniform("Tuning", 2.0)
        .expect(Via::Vulkan, &[12.0, 18.0, 6.0]);

    project.write("main.comp", shader("void fill(inout float x)"));
    project.build().fails(&["direction", "stored.glsl"]);
}

#[test]
fn a_note_that_another_tool_repeats_inside_a_function_does_no_harm() {
    let spread = FORMAT_1.replace("%26 = OpLabel", "%26 = OpLabel\nOpLine %40 0 0");
    let linked = link_binaries("--create-library --verify-ids", &[tools::assemble(&spread)]);
    Output::valid(linked.ok().stdout).has(4, " Export$");
}

/// Library format 2, with a variable of the header `shaders/state.h`. Never edit it.
const FORMAT_2: &str = include_str!("../../fixtures/library-format-2.spvasm");

#[test]
fn a_library_of_format_2_shares_its_headers_variable() {
    let shader = "#version 450\n#include \"state.h\"\nlayout(binding = 0) buffer Data { float data[]; };\nfloat next();\nvoid main() { next(); data[0] = count; }";
    let project = project_of("", &[("main.comp", shader), ("lib.spv", "")]);
    project.write("state.h", "float count = 5.0;");
    project.write("lib.spv", tools::assemble(FORMAT_2));
    project.build().ok();
    Run::built(&project, "main").expect(Via::Vulkan, &[6.0]);
}

/// Library format 3, with a private buffer and a function that needs a workgroup size of 4. Never edit it.
const FORMAT_3: &str = include_str!("../../fixtures/library-format-3.spvasm");

#[test]
fn a_library_of_format_3_keeps_its_private_resource_and_its_workgroup_size() {
    let shader = "#version 450\nlayout(local_size_x = 4) in;
        layout(binding = 0) buffer Data { float data[]; };
        layout(binding = 1) buffer Own { float value; } _own;
        float width(); void main() { _own.value = 7.0; data[0] = width(); data[1] = _own.value; }";
    let project = project_of("", &[("main.comp", shader), ("lib.spv", "")]);
    project.write("lib.spv", tools::assemble(FORMAT_3));
    project.build().ok();
    Run::built(&project, "main").expect(Via::Vulkan, &[2.0, 7.0]);

    project.edit("main.comp", "= 4", "= 8");
    project
        .build()
        .fails(&["`gl_WorkGroupSize` of (4, 1, 1)", "stored.glsl"]);
}
