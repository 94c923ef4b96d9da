//! What SPIR-V says and WGSL lacks, or would refuse, keeps its meaning.

use spirv_link_tests::gpu::{Run, Via};

use super::{described, expect, project, web_project};

const COVER: &str = "#version 460
    void main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0); }";

#[test]
fn forced_early_depth_tests_reach_the_wgsl_and_the_features() {
    let fragment = "#version 460\nlayout(early_fragment_tests) in;
        layout(binding = 0) buffer Visible { uint pixels; }; void main() { atomicAdd(pixels, 1u); }";
    let project = web_project(&[("main.vert", COVER), ("main.frag", fragment)]);
    project.build().ok();
    assert!(
        project
            .wgsl("main")
            .contains("@early_depth_test(force)\nfn main_fragment")
    );
    assert_eq!(
        described(&project)["wgpu_features"][0],
        "SHADER_EARLY_DEPTH_TEST"
    );
}

#[test]
fn the_geometric_functions_take_scalars() {
    expect(
        "void main() {
            float two = n(2);
            put(reflect(two, 1.0)); put(faceforward(two, -1.0, 1.0)); put(faceforward(two, 1.0, 1.0));
            put(refract(1.0 - two, 1.0, 0.5)); put(refract(0.25 * two, 1.0, 3.0)); put(normalize(-two));
            put(length(-two)); put(distance(two, 5.0)); put(dot(two, two));
        }",
        &[-2.0, 2.0, -2.0, -1.0, 0.0, -1.0, 2.0, 3.0, 4.0],
    );
}

#[test]
fn an_operand_from_an_override_is_not_checked_in_a_branch_that_never_runs() {
    let code = "layout(constant_id = 1) const int COUNT = 2; float table[2] = float[](3, 4);
        void main() { if (COUNT > 0) { put(n(8) / COUNT + table[COUNT - 1]); } else { put(-1.0); } }";
    super::compute(code).expect(Via::Wgpu, &[8.0]);
    super::compute(code)
        .specialize(1, 0.0)
        .expect(Via::Wgsl, &[-1.0]);
}

#[test]
fn a_demoted_invocation_still_gives_its_neighbour_derivatives() {
    // The one pixel that is drawn is the left of its quad.
    let fragment = "#version 460\n#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) out vec4 color;
        void clip() { if (gl_FragCoord.x > LIMIT) demote; }
        void main() { clip(); color = vec4(dFdx(gl_FragCoord.x * gl_FragCoord.x * 3.0)); }";
    for (limit, expected) in [("1.0", 6.0), ("0.0", 0.0)] {
        let project = project(&[
            ("main.vert", COVER),
            ("main.frag", &fragment.replace("LIMIT", limit)),
        ]);
        project.build().ok();
        assert!(project.wgsl("main").contains("discard_if_demoted"));
        Run::built(&project, "main").expect(Via::Wgpu, &[expected]);
    }
    let counted = fragment.replace("LIMIT", "1.0").replace(
        "void clip",
        "layout(binding = 0) buffer B { uint n; }; void clip",
    );
    let project = project(&[
        ("main.vert", COVER),
        ("main.frag", &counted.replace("3.0));", "3.0)); n = 1;")),
    ]);
    project.build().ok();
    assert_eq!(
        project
            .wgsl("main")
            .matches("discard_if_demoted();")
            .count(),
        2
    );
    project.write("main.frag", counted.replace("clip();", "clip(); n = 1;"));
    project.build().fails(&[
        "a derivative after both a `demote` and a write",
        "main.frag",
    ]);
}

#[test]
fn a_half_float_that_is_only_an_intermediate_value_reaches_the_wgsl() {
    let code = "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer Data { float v[]; }; void main() { v[1] = float(sin(float16_t(v[0]))); }";
    let project = web_project(&[("main.comp", code)]);
    project.build().ok();
    assert!(project.wgsl("main").starts_with("enable f16;"));
    assert_eq!(described(&project)["wgpu_features"][0], "SHADER_F16");
}
