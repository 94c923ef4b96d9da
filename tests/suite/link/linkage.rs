use super::*;

#[test]
fn one_of_several_link_once_functions_is_kept() {
    let user = "once fn %f %f32 %x:%f32; %y = OpFMul %f32 %x %f_2; OpReturnValue %y; end
        export fn %g %f32 %p:%f32; %q = call %f %p; OpReturnValue %q; end";
    let inputs = [CALLER, &scaling("once", 2), user];
    link("", &inputs)
        .has(1, "OpFMul")
        .has(0, "linkonce")
        .computes(&[6.0]);
    link("--create-library", &inputs)
        .has(1, "LinkOnceODR$")
        .has(1, "SPV_KHR_linkonce_odr");
}

#[test]
fn link_once_definitions_must_agree_and_admit_no_export() {
    try_link("", &[CALLER, &scaling("once", 2), "once fn %f %void; end"]).fails(&[
        "do not agree",
        "b.spv",
        "c.spv",
    ]);
    try_link("", &[CALLER, &scaling("once", 2), &scaling("export", 2)])
        .fails(&["`f`", "b.spv", "c.spv"]);
}

#[test]
fn a_weak_function_gives_way_to_an_export() {
    let (weak, strong) = (scaling("weak", 2), scaling("export", 5));
    link("", &[CALLER, &weak, &strong])
        .has(0, "5181|Weak|weak")
        .computes(&[15.0]);
    link("", &[CALLER, &strong, &weak]).computes(&[15.0]);
    link("", &[CALLER, &weak, &scaling("weak", 7)]).computes(&[6.0]);
}

#[test]
fn a_weak_function_gives_way_within_its_own_module() {
    let own = format!(
        "{}; compute %main; %r = call %f %f_3; put 0 %r; end",
        scaling("weak", 2)
    );
    link("", &[&own]).computes(&[6.0]);
    link("", &[&own, &scaling("export", 5)]).computes(&[15.0]);
}

#[test]
fn a_weak_function_stays_weak_in_a_library() {
    let library = try_link("--create-library", &[&scaling("weak", 2)])
        .ok()
        .stdout;
    let linked = link_binaries(
        "",
        &[module(CALLER), library, module(&scaling("export", 5))],
    );
    Output::valid(linked.ok().stdout).computes(&[15.0]);
}

#[test]
fn variables_can_be_weak_or_link_once() {
    let reader = |kind: &str| {
        format!(
            "var %v Private %f32 %f_1; {kind} %v; compute %main; %y = OpLoad %f32 %v; put 0 %y; end"
        )
    };
    link(
        "",
        &[&reader("weak"), "var %v Private %f32 %f_9; export %v"],
    )
    .has(1, "OpVariable .* Private")
    .computes(&[9.0]);
    link("", &[&reader("once"), "var %v Private %f32 %f_1; once %v"])
        .has(1, "OpVariable .* Private")
        .computes(&[1.0]);
}

#[test]
fn linkage_comes_through_decoration_groups() {
    let b = r#"OpCapability Linkage; OpDecorate %group LinkageAttributes "f" Export; OpDecorate %group RelaxedPrecision
        %group = OpDecorationGroup; OpGroupDecorate %group %own
        fn %own %f32 %x:%f32; %y = OpFMul %f32 %x %f_2; OpReturnValue %y; end"#;
    link("", &[CALLER, b])
        .has(0, "Linkage")
        .has(1, "%own RelaxedPrecision")
        .computes(&[6.0]);
}

#[test]
fn member_decorations_come_through_groups() {
    let a = "OpDecorate %group Offset 16; %group = OpDecorationGroup; %Block = OpTypeStruct %f32; OpGroupMemberDecorate %group %Block 0
        OpDecorate %Block Block; var %v PushConstant %Block; compute %main; end";
    link("", &[a]).has(1, "OpMemberDecorate %Block 0 Offset 16");
}

#[test]
fn the_definition_decides_how_parameters_are_decorated() {
    let a = format!("{CALLER}; OpDecorate %x RelaxedPrecision; OpDecorate %f RelaxedPrecision");
    link("", &[&a, &scaling("export", 2)])
        .has(0, "RelaxedPrecision")
        .computes(&[6.0]);
    let b = scaling("export", 2) + "; OpDecorate %x RelaxedPrecision";
    link("", &[CALLER, &b]).has(1, "RelaxedPrecision");
}

const KERNEL: &str = "OpCapability Kernel; OpCapability Addresses; OpMemoryModel Physical32 OpenCL";

#[test]
fn a_pointer_passed_by_value_on_one_side_only_is_refused() {
    let a =
        format!("{KERNEL}; import fn %f %void %p:%Function_u32; OpDecorate %p FuncParamAttr ByVal");
    let b = format!("{KERNEL}; export fn %f %void %p:%Function_u32; end");
    try_link("--create-library", &[&a, &b]).fails(&["parameter 1", "a.spv", "b.spv"]);
    link(
        "--create-library",
        &[&a, &format!("{b}; OpDecorate %p FuncParamAttr ByVal")],
    )
    .has(1, "ByVal");
}

#[test]
fn an_imported_builtin_needs_no_export() {
    let a = format!(
        r#"{KERNEL}; var %id Input %uvec3; OpDecorate %id BuiltIn GlobalInvocationId; import %id
        OpEntryPoint Kernel %main "main" %id; fn %main %void; %x = OpLoad %uvec3 %id; end"#
    );
    link("", &[&a])
        .has(1, "BuiltIn GlobalInvocationId")
        .has(0, "Linkage");
}

#[test]
fn pointer_mismatches_are_cast_only_on_request() {
    let a = format!(
        "{KERNEL}; import fn %f %void %p:%CrossWorkgroup_u32; export fn %g %void %q:%CrossWorkgroup_u32; %c = OpFunctionCall %void %f %q; end"
    );
    let b = format!("{KERNEL}; export fn %f %void %p:%CrossWorkgroup_f32; OpStore %p %f_1; end");
    try_link("--create-library", &[&a, &b]).fails(&["parameter 1"]);
    link("--create-library --allow-pointer-mismatch", &[&a, &b]).has(1, "OpBitcast");
    let other_class = b.replace("CrossWorkgroup", "Workgroup");
    try_link(
        "--create-library --allow-pointer-mismatch",
        &[&a, &other_class],
    )
    .fails(&["parameter 1"]);
}

#[test]
fn logical_pointers_cannot_be_cast() {
    let a = "import fn %f %void %p:%Function_u32; compute %main; var %v Function %u32; %c = OpFunctionCall %void %f %v; end";
    try_link(
        "--allow-pointer-mismatch",
        &[a, "export fn %f %void %p:%Function_f32; end"],
    )
    .fails(&["parameter 1"]);
}
