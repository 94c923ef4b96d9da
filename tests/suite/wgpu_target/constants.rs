use spirv_link_tests::gpu::Via;

use super::{compute, expect, precompiled, project, source};

const DERIVED: &str = "
    layout(constant_id = 0) const int BASE = 3;
    layout(constant_id = 1) const bool HALVE = false;
    const int TWICE = BASE * 2;
    const int CHOSEN = HALVE ? TWICE / 4 : TWICE % 4;
    const ivec2 PAIR = ivec2(BASE, TWICE);
    int global = TWICE + 1;
    int helper() { return PAIR.y; }
    void main() { put(vec4(TWICE, CHOSEN, helper(), global)); }";

#[test]
fn derived_constants_follow_what_the_pipeline_sets() {
    let run = compute(DERIVED);
    run.expect(Via::Wgpu, &[6.0, 2.0, 6.0, 7.0]);
    let run = run.specialize(0, 10.0).specialize(1, 1.0);
    run.expect(Via::Wgpu, &[20.0, 5.0, 20.0, 21.0]);
}

#[test]
fn a_derived_initialiser_becomes_a_store() {
    let text = r#"; Version: 1.3
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %base SpecId 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %results DescriptorSet 0
        OpDecorate %results Binding 0
        %void = OpTypeVoid  %action = OpTypeFunction %void
        %int = OpTypeInt 32 1  %float = OpTypeFloat 32  %block = OpTypeStruct %float
        %buffer = OpTypePointer StorageBuffer %block
        %private = OpTypePointer Private %int  %local = OpTypePointer Function %int
        %base = OpSpecConstant %int 3
        %square = OpSpecConstantOp %int IMul %base %base
        %results = OpVariable %buffer StorageBuffer
        %global = OpVariable %private Private %square
        %main = OpFunction %void None %action  %start = OpLabel
        %own = OpVariable %local Function %square
        %a = OpLoad %int %global  %b = OpLoad %int %own  %sum = OpIAdd %int %a %b
        %number = OpConvertSToF %float %sum  %whole = OpCompositeConstruct %block %number
        OpStore %results %whole
        OpReturn  OpFunctionEnd"#;
    let run = super::built(&project(&[("main.spvasm", text)]));
    run.specialize(0, 5.0).expect(Via::Wgpu, &[50.0]);
}

const SIZES: &str = "
    layout(local_size_x = 3, local_size_x_id = 0) in;
    layout(constant_id = 1) const int LENGTH = 2;
    shared float sums[LENGTH + 2];
    void main() {
        sums[gl_LocalInvocationIndex] = gl_WorkGroupSize.x;
        barrier();
        put(sums[0] + sums[1] + sums[2]); put(sums.length());
    }";

#[test]
fn a_workgroup_size_and_a_shared_arrays_length_can_be_set() {
    let code = SIZES.replace(
        "void main() {",
        "void main() { sums[LENGTH + 1 - n(0)] = 0;",
    );
    let project = project(&[("main.comp", &source(&code))]);
    assert!(!project.build().ok().stderr.contains("warning"));
    let output = &project.report()["outputs"]["main"];
    assert_eq!(output["entry_points"][0]["workgroup_size"][0], 3);
    assert_eq!(output["entry_points"][0]["workgroup_size_ids"][0], 0);
    let wgsl = project.wgsl("main");
    assert!(
        wgsl.contains("@workgroup_size(id0, 1u, 1u)") && wgsl.contains("u32(LENGTH) + 2u"),
        "{wgsl}"
    );
    for run in [|| compute(SIZES), || precompiled(SIZES, "vulkan1.3")] {
        run().expect(Via::Spirv, &[9.0, 4.0]);
        run().expect(Via::Wgsl, &[9.0, 4.0]);
        run()
            .specialize(0, 6.0)
            .specialize(1, 4.0)
            .expect(Via::Wgsl, &[18.0, 6.0]);
    }
}

#[test]
fn a_size_that_shares_its_id_with_a_constant_of_another_default_must_be_set() {
    let code = "layout(local_size_x_id = 0) in; layout(constant_id = 0) const int WIDTH = 4;
        void main() { put(gl_WorkGroupSize.x * WIDTH); results[1 + gl_LocalInvocationIndex] = 1; }";
    let project = project(&[("main.comp", &source(code))]);
    super::built(&project)
        .specialize(0, 3.0)
        .expect(Via::Wgpu, &[9.0, 1.0, 1.0, 1.0, 0.0]);
    let first = &super::described(&project)["spec_constants"][0];
    assert_eq!(
        (&first["name"], &first["required"]),
        (&"WIDTH".into(), &true.into())
    );
}

#[test]
fn the_length_of_any_other_array_is_an_error_until_it_is_fixed() {
    let code = "layout(constant_id = 1) const int LENGTH = 2;
        void main() { float own[LENGTH + 1]; own[n(2)] = 5; put(own[2] + LENGTH); }";
    let project = project(&[("main.comp", &source(code))]);
    project
        .build()
        .fails(&["`LENGTH`", "main.comp", "fixed-constants = [\"LENGTH\"]"]);
    project.edit(
        "spirv-link.toml",
        "root",
        "fixed-constants = ['LENGTH']\nroot",
    );
    super::built(&project).expect(Via::Wgpu, &[7.0]);
    assert_eq!(
        super::described(&project)["spec_constants"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    // `link` writes no WGSL, so there no size can be set.
    project.write(
        "sizes.spv",
        spirv_link_tests::tools::glslang(&source(SIZES), "comp", &[]),
    );
    let link = ["link", "--target-env", "wgpu", "sizes.spv"];
    project
        .run(&link)
        .fails(&["--fix-constant LENGTH", "--fix-constant id0"]);
    project
        .run(
            &[
                &link[..],
                &["--fix-constant", "LENGTH", "--fix-constant=id0"],
            ]
            .concat(),
        )
        .ok();
}

#[test]
fn infinite_constants_load() {
    expect(
        "const float FAR = 1.0 / 0.0;
        const vec2 RANGE = vec2(-FAR, FAR);
        float nearest = FAR;
        void main() {
            nearest = min(nearest, n(7));
            put(nearest); put(clamp(RANGE, vec2(n(-2)), vec2(n(2))));
            put(floatBitsToUint(RANGE[n(1)]) >> 20);
        }",
        &[7.0, -2.0, 2.0, 2040.0],
    );
}
