use super::*;

/// A compute entry point that puts its width in its results. `width` defines `%width`.
fn sized(version: &str, name: &str, width: &str) -> String {
    let composite = if width.contains("Spec") {
        "OpSpecConstantComposite"
    } else {
        "OpConstantComposite"
    };
    format!(
        "version {version}; {width}; %size = {composite} %uvec3 %width %u_1 %u_1; OpDecorate %size BuiltIn WorkgroupSize
        compute %{name}; %x = OpCompositeExtract %u32 %size 0; %y = OpConvertUToF %f32 %x; put 0 %y; end"
    )
}

const SPECIALIZABLE: &str = "%width = OpSpecConstant %u32 16; OpDecorate %width SpecId 0";

#[test]
fn each_entry_point_keeps_its_own_size() {
    let (a, b) = (
        sized("1.3", "main", "%width = OpConstant %u32 8"),
        sized("1.3", "other", "%width = OpConstant %u32 4"),
    );
    let output = link("", &[&a, &b, "compute %third; end"]);
    output
        .has(0, "WorkgroupSize")
        .has(1, "%main LocalSize 8 1 1")
        .has(1, "%other LocalSize 4 1 1")
        .has(1, "%third LocalSize 1 1 1");
    output
        .computes(&[8.0])
        .run()
        .entry("other")
        .expect(Via::Vulkan, &[4.0]);
}

#[test]
fn a_specializable_size_stays_so_alone() {
    link(
        "--remove-dead-code",
        &[
            &sized("1.0", "main", SPECIALIZABLE),
            "version 1.0; vertex %main; end",
        ],
    )
    .has(1, "BuiltIn WorkgroupSize")
    .has(1, "SpecId 0")
    .computes(&[16.0]);
}

#[test]
fn a_specializable_size_beside_another_needs_vulkan_1_3() {
    let inputs = [&sized("1.3", "main", SPECIALIZABLE), "compute %other; end"];
    link("--target-env vulkan1.3", &inputs)
        .has(1, "%main LocalSizeId %width")
        .has(1, "%other LocalSize 1 1 1")
        .has(0, "WorkgroupSize");
    try_link("--target-env vulkan1.2", &inputs).fails(&[
        "`main` (a.spv)",
        "`other` (b.spv)",
        "Vulkan 1.3",
    ]);
}

const READS_SIZE: &str = "%size = OpConstantComposite %uvec3 %u_64 %u_1 %u_1; OpDecorate %size BuiltIn WorkgroupSize
    export fn %f %f32 %p:%f32; %x = OpCompositeExtract %u32 %size 0; %y = OpConvertUToF %f32 %x; OpReturnValue %y; end";

#[test]
fn a_library_sees_the_size_of_its_entry_point() {
    link("", &[CALLER, READS_SIZE])
        .has(1, "LocalSize 1 1 1")
        .has(0, "WorkgroupSize")
        .computes(&[1.0]);
    let library = link("--create-library", &[READS_SIZE]).bytes;
    Output::valid(link_binaries("", &[module(CALLER), library]).ok().stdout).computes(&[1.0]);
}

#[test]
fn a_library_cannot_see_two_sizes() {
    let other = r#"import fn %f %f32 %x:%f32; OpEntryPoint GLCompute %other "other"; OpExecutionMode %other LocalSize 2 1 1
        fn %other %void; %y = call %f %f_1; end"#;
    try_link("", &[CALLER, other, READS_SIZE]).fails(&[
        "c.spv",
        "workgroup size",
        "`main`",
        "`other`",
    ]);
}

#[test]
fn an_entry_point_that_never_asks_a_library_may_have_another_size() {
    let other = sized("1.3", "other", "%width = OpConstant %u32 4");
    link("", &[CALLER, &other, READS_SIZE])
        .has(1, "%other LocalSize 4 1 1")
        .computes(&[1.0]);
}

#[test]
fn an_entry_point_that_takes_its_size_from_the_tile_gets_no_other() {
    // Debian's tools do not know this extension.
    let text = r#"OpCapability Shader
        OpCapability TileShadingQCOM
        OpExtension "SPV_QCOM_tile_shading"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main TileShadingRateQCOM 2 2 1
        OpDecorate %size BuiltIn WorkgroupSize
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %uvec3 = OpTypeVector %uint 3
        %one = OpConstant %uint 1
        %size = OpConstantComposite %uvec3 %one %one %one
        %main = OpFunction %void None %action
        %start = OpLabel
        OpReturn
        OpFunctionEnd"#;
    let project = Project::new(&[("a.spvasm", text)]);
    project.run(&["link", "a.spvasm"]).ok();
    let linked = project.run(&["dis", "out.spv"]).ok().text();
    assert!(
        linked.contains("TileShadingRateQCOM 2 2 1") && !linked.contains("LocalSize"),
        "{linked}"
    );
}
