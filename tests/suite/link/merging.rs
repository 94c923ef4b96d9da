//! What several modules declare, and the application sees as one thing.

use super::*;
use spirv_link_tests::gpu::Resource;

/// A shader and a library that both have `declarations`, and add up what `load` gives as `%v`.
fn pair(declarations: [&str; 2], load: &str) -> [String; 2] {
    let [a, b] = declarations;
    [
        format!(
            "{a}; import fn %f %f32 %x:%f32; compute %main; {load}; %y = call %f %v; put 0 %y; end"
        ),
        format!(
            "{b}; export fn %f %f32 %x:%f32; {load}; %y = OpFAdd %f32 %x %v; OpReturnValue %y; end"
        ),
    ]
}

#[test]
fn a_builtin_is_one_variable_under_any_name() {
    let count = "var %count Input %uvec3; OpDecorate %count BuiltIn NumWorkgroups";
    let load =
        "%n = OpLoad %uvec3 %count; %m = OpCompositeExtract %u32 %n 0; %v = OpConvertUToF %f32 %m";
    let [a, b] = pair([count, count], load);
    link("", &[&a, &b.replace("%count", "%groups")])
        .has(1, "BuiltIn NumWorkgroups")
        .computes(&[2.0]);
}

#[test]
fn a_builtin_that_one_compiler_signs_and_another_does_not_is_one_variable() {
    let index =
        |ty: &str| format!("var %index Input {ty}; OpDecorate %index BuiltIn LocalInvocationIndex");
    let [a, _] = pair(
        [&index("%u32"), ""],
        "%n = OpLoad %u32 %index; %m = OpConvertUToF %f32 %n; %v = OpFAdd %f32 %m %f_1",
    );
    let [_, b] = pair(
        ["", &index("%i32")],
        "%n = OpLoad %i32 %index; %m = OpConvertSToF %f32 %n; %v = OpFAdd %f32 %m %f_2",
    );
    link("", &[&a, &b])
        .has(1, "BuiltIn LocalInvocationIndex")
        .computes(&[3.0]);
}

#[test]
fn a_descriptor_is_one_if_name_type_and_slot_agree() {
    let [a, b] = pair(["uniform %light 0 1"; 2], "%v = read %light");
    let output = link("--on-collision next-free", &[&a, &b]);
    output.has(1, "OpVariable .* Uniform$");
    output
        .run()
        .bind(0, 1, Resource::Uniform(vec![4.0]))
        .expect(Via::Vulkan, &[8.0]);
}

#[test]
fn descriptors_that_differ_in_name_type_or_slot_are_two() {
    let [a, b] = pair(["uniform %light 0 1"; 2], "%v = read %light");
    let wider = "%Scalar = OpTypeStruct %f32 %f32; OpDecorate %Scalar Block; OpMemberDecorate %Scalar 0 Offset 0; OpMemberDecorate %Scalar 1 Offset 4";
    for other in [
        b.replace("%light", "%fog"),
        b.replace("0 1", "0 2"),
        format!("{wider}; {b}"),
    ] {
        let output = link("--on-collision next-free", &[&a, &other]);
        let run = output.run().bind(0, 1, Resource::Uniform(vec![4.0])).bind(
            0,
            2,
            Resource::Uniform(vec![1.0]),
        );
        run.expect(Via::Vulkan, &[5.0]);
    }
}

#[test]
fn a_buffer_that_one_file_only_reads_stays_writable_for_another() {
    let (project, output) = build(&[
        (
            "main.comp",
            "#version 450\nlayout(binding = 0) writeonly buffer Data { float data[]; };\nfloat first();\nvoid main() { data[0] = 3; data[1] = first(); }",
        ),
        (
            "lib.glsl",
            "#version 450\nlayout(binding = 0) readonly buffer Data { float data[]; };\nfloat first() { return 2 * data[0]; }",
        ),
    ]);
    output.has(1, " Binding ").has(0, "NonWritable|NonReadable");
    Run::built(&project, "main").expect(Via::Vulkan, &[3.0, 6.0]);
}

#[test]
fn a_uniform_is_one_across_languages() {
    let (project, output) = build(&[
        (
            "main.comp",
            "#version 450\nlayout(binding = 0) buffer Data { float data[]; };\nlayout(binding = 1) uniform Light { vec3 color; float power; } light;\nfloat power();\nvoid main() { data[0] = light.color.x + power(); }",
        ),
        (
            "lib.wgsl",
            "struct Light { color: vec3f, power: f32 }\n@group(0) @binding(1) var<uniform> light: Light;\nfn power() -> f32 { return 10 * light.power; }",
        ),
    ]);
    output.has(2, " Binding ");
    Run::built(&project, "main")
        .uniform("light", 2.0)
        .expect(Via::Vulkan, &[22.0]);
}

#[test]
fn push_constants_of_one_layout_are_one_block() {
    let load = "%at = OpAccessChain %PushConstant_f32 %push %u_0; %v = OpLoad %f32 %at";
    let [a, b] = pair(["var %push PushConstant %Scalar"; 2], load);
    for library in [b.clone(), b.replace("%push", "%constants")] {
        let output = link("", &[&a, &library]);
        output
            .has(1, "OpVariable .* PushConstant")
            .run()
            .push_constants(&[3.0])
            .expect(Via::Vulkan, &[6.0]);
    }
}

#[test]
fn different_push_constants_in_one_entry_point_are_refused() {
    let load = "%at = OpAccessChain %PushConstant_f32 %push %u_0; %v = OpLoad %f32 %at";
    let other = "%Late = OpTypeStruct %f32; OpDecorate %Late Block; OpMemberDecorate %Late 0 Offset 16; var %push PushConstant %Late";
    let [a, b] = pair(["var %push PushConstant %Scalar", other], load);
    try_link("", &[&a, &b]).fails(&["push-constant", "a.spv", "b.spv", "Scalar", "Late"]);
    link(
        "",
        &[
            &format!("var %push PushConstant %Scalar; vertex %main; {load}; end"),
            &format!("{other}; fragment %main; {load}; end"),
        ],
    )
    .has(2, "OpVariable .* PushConstant");
}

#[test]
fn unrelated_push_constants_of_one_layout_are_refused() {
    let block = |name: &str, member: &str| {
        format!(
            r#"%B = OpTypeStruct %f32; OpName %B "{name}"; OpMemberName %B 0 "{member}"; OpDecorate %B Block; OpMemberDecorate %B 0 Offset 0; var %push PushConstant %B"#
        )
    };
    let load = "%at = OpAccessChain %PushConstant_f32 %push %u_0; %v = OpLoad %f32 %at";
    let [a, b] = pair([&block("Frame", "time"), &block("Object", "scale")], load);
    try_link("", &[&a, &b]).fails(&["push-constant", "Frame", "Object"]);
    link("", &[&a, &b.replace("scale", "time")]).has(1, "OpVariable .* PushConstant");
}

#[test]
fn a_specialization_constant_is_one_if_name_type_and_id_agree() {
    const FLAG: &str = "--on-collision next-free";
    let constant = "%gain = OpSpecConstant %f32 2; OpDecorate %gain SpecId 3";
    let [a, b] = pair([constant; 2], "%v = OpCopyObject %f32 %gain");
    link(FLAG, &[&a, &b]).has(1, "SpecId").computes(&[4.0]);
    link(FLAG, &[&a, &b.replace("%f32 2", "%f32 5")])
        .has(2, "SpecId 3")
        .computes(&[7.0]);
    link(FLAG, &[&a, &b.replace("%gain", "%level")])
        .has(1, "SpecId 3")
        .has(1, "SpecId 0");
}

#[test]
fn private_and_shared_variables_belong_to_their_file() {
    for class in ["Private", "Workgroup"] {
        let state = format!("var %state {class} %f32");
        let a = format!(
            "{state}; import fn %f %void; compute %main; OpStore %state %f_1; %c = OpFunctionCall %void %f; %y = OpLoad %f32 %state; put 0 %y; end"
        );
        link(
            "",
            &[
                &a,
                &format!("{state}; export fn %f %void; OpStore %state %f_2; end"),
            ],
        )
        .computes(&[1.0]);
    }
}

#[test]
fn blocks_whose_members_changed_places_are_two() {
    let shader = "#version 450\nlayout(binding = 0) buffer Data { float y; };\nlayout(binding = 1) uniform Range { float near, far; } range;\n\
        float f();\nvoid main() { y = range.near + f(); }";
    for library in [
        (
            "lib.glsl",
            "#version 450\nlayout(binding = 1) uniform Range { float far, near; } range;\nfloat f() { return range.near; }",
        ),
        (
            "lib.wgsl",
            "struct Range { far: f32, near: f32 }\n@group(0) @binding(1) var<uniform> range: Range;\nfn f() -> f32 { return range.near; }",
        ),
    ] {
        build(&[("main.comp", shader), library])
            .1
            .has(3, " Binding ");
    }
}
