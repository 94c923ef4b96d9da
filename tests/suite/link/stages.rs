//! What library code needs of the stage that reaches it.

use super::*;

/// An entry point of `stage` that reaches `f` through `middle`.
fn caller(stage: &str) -> String {
    format!(
        "import fn %f %void; fn %middle %void; %a = OpFunctionCall %void %f; end; {stage} %main; %b = OpFunctionCall %void %middle; end"
    )
}

fn builtin(name: &str, class: &str, ty: &str, access: &str) -> String {
    format!("var %v {class} {ty}; OpDecorate %v BuiltIn {name}; export fn %f %void; {access}; end")
}

#[test]
fn code_for_fragments_is_refused_elsewhere_with_the_chain_of_calls() {
    let sampling = "%image = OpTypeImage %f32 2D 0 0 0 1 Unknown; %sampled = OpTypeSampledImage %image
        var %map UniformConstant %sampled; OpDecorate %map DescriptorSet 0; OpDecorate %map Binding 0; %uv = OpConstantNull %vec2
        export fn %f %void; %s = OpLoad %sampled %map; %t = OpImageSampleImplicitLod %vec4 %s %uv; end";
    for (library, cause) in [
        ("export fn %f %void; OpKill; OpFunctionEnd", "discard"),
        (
            "export fn %f %void; %d = OpDPdx %f32 %f_1; end",
            "derivative",
        ),
        (sampling, "implicit level of detail"),
        (
            &builtin("FragCoord", "Input", "%vec4", "%x = OpLoad %vec4 %v"),
            "FragCoord",
        ),
        (
            &builtin("FragDepth", "Output", "%f32", "OpStore %v %f_1"),
            "FragDepth",
        ),
    ] {
        link("", &[&caller("fragment"), library]);
        for stage in ["vertex", "compute"] {
            try_link("", &[&caller(stage), library]).fails(&[
                stage,
                cause,
                "`main` (a.spv) -> `middle` (a.spv) -> `f` (b.spv)",
            ]);
        }
    }
}

#[test]
fn code_for_workgroups_is_refused_elsewhere() {
    for (library, cause) in [
        (
            "var %v Workgroup %f32; export fn %f %void; OpStore %v %f_1; end",
            "Workgroup",
        ),
        (
            "export fn %f %void; OpControlBarrier %u_2 %u_2 %u_264; end",
            "barrier",
        ),
        (
            &builtin(
                "LocalInvocationIndex",
                "Input",
                "%u32",
                "%x = OpLoad %u32 %v",
            ),
            "LocalInvocationIndex",
        ),
    ] {
        link("", &[&caller("compute"), library]);
        try_link("", &[&caller("fragment"), library]).fails(&["fragment", cause, "b.spv"]);
    }
}

#[test]
fn forbidden_code_that_is_not_reached_does_no_harm() {
    let library = "export fn %f %void; end; export fn %g %void; OpKill; OpFunctionEnd";
    link("", &[&caller("vertex"), library]).has(1, "OpKill");
}

#[test]
fn a_workgroup_with_a_derivative_mode_may_take_derivatives() {
    let a = r#"OpCapability ComputeDerivativeGroupQuadsNV; OpExtension "SPV_NV_compute_shader_derivatives"; import fn %f %void
        OpEntryPoint GLCompute %main "main"; OpExecutionMode %main LocalSize 2 2 1; OpExecutionMode %main DerivativeGroupQuadsNV
        fn %main %void; %c = OpFunctionCall %void %f; end"#;
    link("", &[a, "export fn %f %void; %d = OpDPdx %f32 %f_1; end"]).has(1, "OpDPdx");
}

#[test]
fn only_the_entry_point_that_writes_depth_replaces_it() {
    let library = builtin("FragDepth", "Output", "%f32", "OpStore %v %f_1");
    link("", &[&caller("fragment"), "fragment %other; end", &library])
        .has(1, "DepthReplacing")
        .has(1, "%main DepthReplacing");
    let declared = caller("fragment") + "; OpExecutionMode %main DepthReplacing";
    link("", &[&declared, &library]).has(1, "DepthReplacing");
}

#[test]
fn a_stencil_export_gets_its_mode() {
    let library = builtin("FragStencilRefEXT", "Output", "%i32", "OpStore %v %i_1")
        + r#"; OpCapability StencilExportEXT; OpExtension "SPV_EXT_shader_stencil_export""#;
    link("", &[&caller("fragment"), &library]).has(1, "StencilRefReplacingEXT");
}

#[test]
fn a_library_brings_the_modes_that_its_source_declared() {
    let (_, output) = build(&[
        (
            "main.frag",
            "#version 450\nvoid count();\nvoid main() { count(); }",
        ),
        (
            "lib.glsl",
            "#version 450\nlayout(early_fragment_tests) in;\nlayout(binding = 0) buffer B { uint n; };\nvoid count() { atomicAdd(n, 1); }",
        ),
    ]);
    output.has(1, "EarlyFragmentTests");
}

#[test]
fn a_library_that_is_linked_twice_is_still_checked() {
    let library = link(
        "--create-library",
        &["export fn %f %void; OpKill; OpFunctionEnd"],
    )
    .bytes;
    link_binaries("", &[module(&caller("vertex")), library]).fails(&["discard"]);
}

#[test]
fn a_captured_output_turns_transform_feedback_on() {
    let library = "OpCapability TransformFeedback; var %v Output %f32; OpDecorate %v Location 0; OpDecorate %v Offset 0
        OpDecorate %v XfbBuffer 0; OpDecorate %v XfbStride 4; export fn %f %void; OpStore %v %f_1; end";
    link("", &[&caller("vertex"), library]).has(1, "%main Xfb$");
}
