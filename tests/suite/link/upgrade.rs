use super::*;

const FLAG: &str = "--use-highest-version";

#[test]
fn an_old_storage_buffer_is_rewritten_with_its_pointers() {
    let old = "version 1.0; uniform %light 0 1; export fn %f %f32 %x:%f32; %l = read %light
        %array = OpAccessChain %Uniform_floats %results %u_0; %copy = OpCopyObject %Uniform_floats %array
        %at = OpAccessChain %Uniform_f32 %copy %u_1; OpStore %at %l; OpReturnValue %x; end";
    for version in ["1.3", "1.4", "1.6"] {
        let output = link(FLAG, &[&format!("version {version}; {CALLER}"), old]);
        output
            .has(0, "BufferBlock")
            .has(1, "OpVariable .* StorageBuffer")
            .has(1, "OpVariable .* Uniform$");
        let light = spirv_link_tests::gpu::Resource::Uniform(vec![9.0]);
        output
            .run()
            .bind(0, 1, light)
            .expect(Via::Vulkan, &[3.0, 9.0]);
    }
}

#[test]
fn an_old_entry_point_gets_a_full_interface_list() {
    let new = format!("version 1.5; {}", scaling("export", 2));
    link(FLAG, &[&format!("version 1.0; {CALLER}"), &new])
        .has(1, "\"main\" %results$")
        .computes(&[6.0]);
}

#[test]
fn local_variables_lose_their_layout() {
    let old = "version 1.0; %pair = OpTypeArray %f32 %u_2; OpDecorate %pair ArrayStride 16; %Laid = OpTypeStruct %pair; OpMemberDecorate %Laid 0 Offset 0
        %two = OpConstantComposite %pair %f_4 %f_5; %first = OpConstantComposite %Laid %two; var %kept Private %Laid %first
        export fn %f %f32 %x:%f32; var %local Function %Laid; %whole = OpLoad %Laid %kept; OpStore %local %whole
        %at = OpAccessChain %Function_f32 %local %u_0 %u_1; %y = OpLoad %f32 %at; OpReturnValue %y; end";
    let output = link(
        &format!("{FLAG} --remove-dead-code"),
        &[&format!("version 1.6; {CALLER}"), old],
    );
    output
        .has(0, "OpTypePointer (Function|Private) %Laid$")
        .computes(&[5.0]);
}

#[test]
fn instructions_that_a_version_removed_are_replaced() {
    let old = "version 1.0; export fn %f %f32 %x:%f32; OpSelectionMerge %next None; OpBranchConditional %true %next %next; %next = OpLabel; OpReturnValue %x; end";
    link(FLAG, &[&format!("version 1.6; {CALLER}"), old])
        .has(0, "OpBranchConditional")
        .computes(&[3.0]);
}

#[test]
fn a_texel_buffer_loses_its_sampler_in_1_6() {
    let source = "#version 450\nlayout(binding = 0) uniform samplerBuffer texels;\nvoid main() { gl_Position = texelFetch(texels, 0); }";
    let linked = link_binaries(
        FLAG,
        &[
            tools::glslang(source, "vert", &[]),
            module("version 1.6; compute %main; end"),
        ],
    );
    Output::valid(linked.ok().stdout)
        .has(0, "OpTypeSampledImage")
        .has(1, "OpImageFetch");
}

#[test]
fn a_pointer_to_either_kind_of_buffer_cannot_be_upgraded() {
    let old = "version 1.0; uniform %light 0 1; fn %get %f32 %p:%Uniform_f32; %v = OpLoad %f32 %p; OpReturnValue %v; end
        export fn %f %f32 %x:%f32; %a = OpAccessChain %Uniform_f32 %light %u_0; %b = OpAccessChain %Uniform_f32 %results %u_0 %u_0
        %c = call %get %a; %d = call %get %b; OpReturnValue %d; end";
    try_link(FLAG, &[&format!("version 1.5; {CALLER}"), old])
        .fails(&["cannot upgrade b.spv", "1.5"]);
}

#[test]
fn one_buffer_in_both_forms_of_1_0_is_one_resource() {
    let (glsl, wgsl) = (
        "#version 450\nlayout(binding = 0) buffer Sums { float a, b; } sums;\nvoid double_it();\nvoid main() { sums.a = 4; double_it(); }",
        "struct Sums { a: f32, b: f32 }\n@group(0) @binding(0) var<storage, read_write> sums: Sums;\nfn double_it() { sums.b = 2 * sums.a; }",
    );
    let project = project_of(
        "target = \"vulkan1.0\"",
        &[("main.comp", glsl), ("lib.wgsl", wgsl)],
    );
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.0");
    Output::valid(project.output("main"))
        .has(1, " Binding ")
        .computes(&[4.0, 8.0]);
}
