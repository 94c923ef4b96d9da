use super::*;
use spirv_link_tests::binary;

#[test]
fn equal_types_and_constants_become_one() {
    let extra = "%pair = OpTypeArray %vec4 %u_2; %null = OpConstantNull %pair; %all = OpConstantComposite %vec2 %f_3 %f_3";
    link(
        "",
        &[
            &format!("{extra}; {CALLER}"),
            &format!("{extra}; {}", scaling("export", 3)),
        ],
    )
    .has(1, "OpTypeFloat")
    .has(1, "OpTypeArray")
    .has(1, "OpConstantNull")
    .has(1, "OpConstantComposite")
    .has(1, "OpConstant %float 3")
    .computes(&[9.0]);
}

#[test]
fn decorations_tell_types_apart_in_any_order() {
    let with = |decorations: &str| {
        format!("OpCapability Linkage; %S = OpTypeStruct %f32 %f32; {decorations}")
    };
    let (first, second) = (
        "OpMemberDecorate %S 0 Offset 0",
        "OpMemberDecorate %S 1 Offset 4",
    );
    let (a, b) = (
        with(&format!("{first}; {second}")),
        with(&format!("{second}; {first}")),
    );
    link("--create-library", &[&a, &b])
        .has(1, "OpTypeStruct")
        .has(2, "Offset");
    link(
        "--create-library",
        &[&a, &a.replace("Offset 4", "Offset 8")],
    )
    .has(2, "OpTypeStruct");
}

#[test]
fn constants_are_compared_by_their_bits() {
    let zero = |value: &str| format!("OpCapability Linkage; %zero = OpConstant %f32 {value}");
    link(
        "--create-library",
        &[&zero("0.0"), &zero("-0.0"), &zero("0.0")],
    )
    .has(2, "OpConstant ");
}

#[test]
fn a_repeated_decoration_is_written_once() {
    link(
        "",
        &["uniform %v 0 1; OpDecorate %v Binding 1; compute %main; end"],
    )
    .has(1, "Binding 1");
}

#[test]
fn structs_of_different_names_become_one_only_for_an_import() {
    let a = "%Mine = OpTypeStruct %f32 %f32; %Spare = OpTypeStruct %f32 %f32; import fn %f %f32 %p:%Mine
        compute %main; %s = OpCompositeConstruct %Mine %f_1 %f_8; %y = call %f %s; put 0 %y; end";
    let b = "%Theirs = OpTypeStruct %f32 %f32; export fn %f %f32 %p:%Theirs; %y = OpCompositeExtract %f32 %p 1; OpReturnValue %y; end";
    link("", &[a, b])
        .has(2, "OpTypeStruct %float %float")
        .has(1, "\"Mine\"")
        .has(1, "\"Spare\"")
        .computes(&[8.0]);
}

#[test]
fn a_layout_mismatch_is_shown() {
    let with = |offset: u32, function: &str| {
        format!(
            "%S = OpTypeStruct %f32 %f32; OpMemberDecorate %S 0 Offset 0; OpMemberDecorate %S 1 Offset {offset}; {function}"
        )
    };
    let (a, b) = (
        with(4, "import fn %f %void %p:%S"),
        with(16, "export fn %f %void %p:%S; end"),
    );
    try_link("", &[&a, &b]).fails(&["f32 at 4", "f32 at 16", "a.spv", "b.spv"]);
}

/// A list node that holds a `payload`, with the function `declaration`.
fn list(payload: &str, declaration: &str) -> String {
    format!(
        "version 1.5; OpCapability PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450; OpCapability Linkage
        OpTypeForwardPointer %next PhysicalStorageBuffer; %Node = OpTypeStruct %next {payload}; %next = OpTypePointer PhysicalStorageBuffer %Node
        OpDecorate %Node Block; OpMemberDecorate %Node 0 Offset 0; OpMemberDecorate %Node 1 Offset 8; {declaration}"
    )
}

#[test]
fn recursive_types_match_by_structure() {
    let (import, export) = (
        "import fn %f %void %p:%next; OpDecorate %p Aliased",
        "export fn %f %void %p:%next; OpDecorate %p Aliased; end",
    );
    link(
        "--create-library",
        &[&list("%f32", import), &list("%f32", export)],
    )
    .has(1, "OpTypeForwardPointer")
    .has(1, "OpTypeStruct");
    let renamed = list("%f32", export).replace("%Node", "%Link");
    link("--create-library", &[&list("%f32", import), &renamed])
        .has(1, "OpTypeForwardPointer")
        .has(1, "OpTypeStruct");
    try_link(
        "--create-library",
        &[&list("%f32", import), &list("%u32", export)],
    )
    .fails(&["parameter 1"]);
}

#[test]
fn different_recursive_types_stay_apart() {
    link(
        "--create-library",
        &[&list("%f32", ""), &list("%u32", ""), &list("%f32", "")],
    )
    .has(2, "OpTypeForwardPointer")
    .has(2, "OpTypeStruct");
}

#[test]
fn a_logical_copy_between_merged_types_stays_valid() {
    let a = r#"version 1.4; %A = OpTypeStruct %f32; %B = OpTypeStruct %f32; OpName %B "A"
        compute %main; %a = OpCompositeConstruct %A %f_4; %b = OpCopyLogical %B %a; %y = OpCompositeExtract %f32 %b 0; put 0 %y; end"#;
    link("", &[a]).computes(&[4.0]);
}

#[test]
fn continued_instructions_stay_with_their_heads() {
    const STRUCT: u32 = 30;
    const CONTINUED: u32 = 6090;
    // Raw words, since older assemblers lack the extension. Ids 1 and 2 are the scalar types.
    let long = |last_member: u32| {
        let mut words = tools::words(&tools::assemble(
            "OpCapability Shader\nOpCapability Linkage\nOpCapability !6089\nOpMemoryModel Logical GLSL450
            %f32 = OpTypeFloat 32\n%u32 = OpTypeInt 32 0\n%S = OpTypeStruct %f32 %f32\n%after = OpUndef %f32",
        ));
        let at = words.len() - 3;
        words.splice(at..at, [2 << 16 | CONTINUED, last_member]);
        tools::bytes(&words)
    };
    let linked = link_binaries("--create-library", &[long(1), long(2), long(1)])
        .ok()
        .stdout;
    let words = tools::words(&linked);
    let structs: Vec<&[u32]> = binary::instructions(&words)
        .skip_while(|words| binary::opcode(words) != STRUCT)
        .collect();
    let opcodes: Vec<u32> = structs.iter().map(|words| binary::opcode(words)).collect();
    assert_eq!(opcodes, [STRUCT, CONTINUED, 1, STRUCT, CONTINUED]);
    assert_eq!(structs[1][1], structs[0][2]);
    assert_ne!(structs[4][1], structs[3][2]);
}

#[test]
fn members_may_have_other_names_but_not_other_places() {
    let with = |first: &str, second: &str, function: &str| {
        format!(
            r#"%S = OpTypeStruct %f32 %f32; OpMemberName %S 0 "{first}"; OpMemberName %S 1 "{second}"; {function}"#
        )
    };
    let import = with("near", "far", "import fn %f %void %p:%S");
    let export = |first, second| with(first, second, "export fn %f %void %p:%S; end");
    link("--create-library", &[&import, &export("near", "distant")]).has(1, "OpTypeStruct");
    try_link("--create-library", &[&import, &export("far", "near")])
        .fails(&["near: f32, far: f32", "far: f32, near: f32"]);
}
