//! Which words are ids. Each module stands second, so that a literal taken for an id would change.

use super::*;

const FIRST: &str =
    "vertex %first; %a = OpFAdd %f32 %f_100 %f_101; %b = OpIAdd %i32 %i_100 %i_101; end";

#[test]
fn wide_literals_and_switches_keep_their_values() {
    let b = "%wide = OpConstant %u64 8589934595; %half = OpConstant %f64 0.5
        compute %main; OpSelectionMerge %done None; OpSwitch %wide %done 3 %wrong 8589934595 %right
        %wrong = OpLabel; put 0 %f_1; OpBranch %done
        %right = OpLabel; put 0 %f_2; OpBranch %done; %done = OpLabel; end";
    link("", &[FIRST, b])
        .has(1, "OpSwitch %ulong_8589934595 %\\w+ 3 %\\w+ 8589934595 %")
        .has(1, "OpConstant %double 0.5");
}

#[test]
fn a_switch_takes_its_case() {
    let b = "compute %main; OpSelectionMerge %done None; OpSwitch %u_3 %done 2 %wrong 3 %right
        %wrong = OpLabel; put 0 %f_1; OpBranch %done; %right = OpLabel; put 0 %f_2; OpBranch %done; %done = OpLabel; end";
    link("", &[FIRST, b]).computes(&[2.0]);
}

#[test]
fn specialization_operations_mix_ids_and_literals() {
    let b = "%n = OpSpecConstant %u32 7; %v = OpSpecConstantComposite %uvec3 %u_4 %u_5 %n
        %turned = OpSpecConstantOp %uvec3 VectorShuffle %v %v 2 1 0; %x = OpSpecConstantOp %u32 CompositeExtract %turned 0
        compute %main; %y = OpConvertUToF %f32 %x; put 0 %y; end";
    link("", &[FIRST, b])
        .has(1, "VectorShuffle %\\w+ %\\w+ 2 1 0")
        .computes(&[7.0]);
}

#[test]
fn mask_parameters_come_in_the_order_of_their_bits() {
    let b = "version 1.5; OpCapability VulkanMemoryModel; OpMemoryModel Logical Vulkan; var %v Workgroup %f32
        compute %main; OpStore %v %f_1 Aligned|MakePointerAvailable|NonPrivatePointer 4 %u_2; end";
    let first = format!(
        "version 1.5; OpCapability VulkanMemoryModel; OpMemoryModel Logical Vulkan; {FIRST}"
    );
    link("", &[&first, b]).has(1, "NonPrivatePointer 4 %uint_2$");
}

#[test]
fn modes_and_decorations_may_take_ids() {
    let b = r#"version 1.6; OpEntryPoint GLCompute %main "main"; OpExecutionModeId %main LocalSizeId %u_2 %u_3 %u_4
        fn %main %void; %x = OpIAdd %u32 %u_2 %u_2; OpDecorateId %x UniformId %u_3; end"#;
    link("--use-highest-version --remove-dead-code", &[FIRST, b])
        .has(1, "LocalSizeId %uint_2 %uint_3 %uint_4")
        .has(1, "UniformId %uint_3");
}

#[test]
fn opencl_instructions_have_literals() {
    let head = r#"OpCapability Kernel; OpCapability Addresses; OpMemoryModel Physical32 OpenCL; %cl = OpExtInstImport "OpenCL.std""#;
    let loads = |name: &str| {
        format!(
            "{head}; export fn %{name} %vec4 %p:%CrossWorkgroup_f32; %v = OpExtInst %vec4 %cl vloadn %u_0 %p 4; OpReturnValue %v; end"
        )
    };
    link("--create-library", &[&loads("f"), &loads("g")]).has(2, "vloadn %uint_0 %\\w+ 4$");
}

#[test]
fn an_unknown_non_semantic_set_has_only_ids() {
    let b = r#"OpExtension "SPV_KHR_non_semantic_info"; %set = OpExtInstImport "NonSemantic.Mine"
        compute %main; %x = OpExtInst %void %set 77 %f_5 %u_6; end"#;
    link("", &[FIRST, b]).has(1, "77 %float_5 %uint_6");
}

#[test]
fn what_the_grammar_lacks_is_named_and_never_guessed() {
    let mut words = tools::words(&module(FIRST));
    words.push(1 << 16 | 60_000);
    link_binaries("", &[tools::bytes(&words)]).fails(&["a.spv", "unknown opcode 60000"]);

    let mut bytes = module(
        r#"%set = OpExtInstImport "GLSL.std.450"; vertex %main; %x = OpExtInst %f32 %set Sqrt %f_1; end"#,
    );
    let name = bytes
        .windows(4)
        .position(|window| window == b"GLSL")
        .unwrap();
    bytes[name..name + 4].copy_from_slice(b"MINE");
    link_binaries("", &[bytes]).fails(&["a.spv", "MINE.std.450"]);
}
