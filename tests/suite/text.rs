//! The text form, judged by `spirv-as` and `spirv-dis`.

use spirv_link_build::Module;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools::{self, Ran};

const HEADER_WORDS: usize = 5;

/// Operands of every awkward kind. It need not be valid.
const AWKWARD: &str = r#"; Version: 1.5
OpCapability Kernel
OpExtension "SPV_KHR_ray_tracing"
%gl = OpExtInstImport "GLSL.std.450"
%cl = OpExtInstImport "OpenCL.std"
%dbg = OpExtInstImport "OpenCL.DebugInfo.100"
%own = OpExtInstImport "NonSemantic.Own"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "a ; \"b\" \\ = é
c"
OpExecutionModeId %main LocalSizeId %one %one %one
%empty = OpString ""
%four = OpString "four"
OpSource OpenCL_C 120 %four "text"
OpName %main "a b"
OpName %one "a_b"
OpDecorate %main LinkageAttributes "main" Export
OpDecorate %one FPFastMathMode NotNaN|NotInf|NSZ
OpDecorate %one BuiltIn GlobalInvocationId
OpDecorateString %one UserSemantic "x"
%group = OpDecorationGroup
OpGroupMemberDecorate %group %struct 0 %struct 1
%void = OpTypeVoid
%u8 = OpTypeInt 8 0
%i16 = OpTypeInt 16 1
%u32 = OpTypeInt 32 0
%i64 = OpTypeInt 64 1
%f16 = OpTypeFloat 16
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%v2 = OpTypeVector %u32 2
%struct = OpTypeStruct %u8 %v2
%image = OpTypeImage %f32 2D 0 1 0 2 Rgba8 ReadOnly
%one = OpConstant %u32 0x1
%c0 = OpConstant %u8 255
%c1 = OpConstant %i16 -2
%c2 = OpConstant %i64 -9223372036854775808
%c3 = OpConstant %f16 0.333
%c4 = OpConstant %f32 -0.0
%c5 = OpConstant %f32 0x1.8p+128
%c6 = OpConstant %f32 1e-45
%c7 = OpConstant %f32 3.4028235e38
%c8 = OpConstant %f64 0.1
%c9 = OpConstant %f64 -0x1p+1024
%ca = OpConstant %f32 16777217
%null = OpConstantNull %v2
%s0 = OpSpecConstantOp %v2 VectorShuffle %null %null 1 4294967295
%s1 = OpSpecConstantOp %u32 IAdd %one %one
%basic = OpExtInst %void %dbg DebugTypeBasic %four %one Float
%fn = OpTypeFunction %void
%main = OpFunction %void Inline|Pure %fn
%entry = OpLabel
%r0 = OpExtInst %f32 %gl Fma %c4 %c4 %c4
%r1 = OpExtInst %v2 %cl vloadn %one %one 2
%r2 = OpExtInst %void %cl vstore_half_r %c4 %one %one RTZ
%r3 = OpExtInst %void %own 7 %one %empty
%r4 = OpLoad %u32 %one Aligned|Volatile|MakePointerVisible 16 %one
%r5 = OpImageSampleExplicitLod %v2 %one %one ConstOffset|Grad %c4 %c5 %null
OpCopyMemory %one %one Aligned 4 Aligned 8
OpLoopMerge %end %entry DependencyLength|MaxIterations 3 9
OpSwitch %c2 %end -1 %entry 5000000000 %end
%end = OpLabel
OpBranchConditional %one %end %end 1 99
OpFunctionEnd
"#;

fn ours(args: &[&str], input: &[u8]) -> Ran {
    tools::run_with_input(&mut Project::new(&[]).command(args), input)
}

fn instructions(module: &[u8]) -> Vec<u32> {
    tools::words(module).split_off(HEADER_WORDS)
}

fn samples() -> [Vec<u8>; 3] {
    let source = "#version 460
#extension GL_EXT_debug_printf : require
layout(binding = 0) uniform sampler2DArrayShadow t;
layout(binding = 1) buffer B { mat3 m; double d[]; } b;
layout(location = 0) out vec4 color;
void main() {
    for (int i = -3; i < 3; i++) color += texture(t, gl_FragCoord * 1e-7) + float(b.d[i] * 0.3LF);
    debugPrintfEXT(\"%f\\n\", b.m[0].x);
}";
    let compiled = |flags| tools::glslang(source, "frag", flags);
    [tools::assemble(AWKWARD), compiled(&[]), compiled(&["-gVS"])]
}

#[test]
fn as_writes_the_words_that_spirv_as_writes() {
    let module = ours(&["as", "-o", "-"], AWKWARD.as_bytes()).ok().stdout;
    let expected = tools::assemble(AWKWARD);
    assert_eq!(instructions(&module), instructions(&expected));
    let [version, bound] = [4..8, 12..16];
    assert_eq!(module[version.clone()], expected[version]);
    assert_eq!(module[bound.clone()], expected[bound]);
}

#[test]
fn raw_text_goes_round_through_khronoss_tools_word_for_word() {
    for module in samples() {
        let text = ours(&["dis", "--raw-id"], &module).ok().stdout;
        let again = tools::tool(
            "spirv-as",
            &["--preserve-numeric-ids", "-", "-o", "-"],
            &text,
        );
        assert_eq!(instructions(&again.ok().stdout), instructions(&module));

        let text = tools::tool("spirv-dis", &["--raw-id", "-"], &module)
            .ok()
            .stdout;
        let again = ours(&["as", "--preserve-numeric-ids", "-o", "-"], &text);
        assert_eq!(instructions(&again.ok().stdout), instructions(&module));
    }
}

#[test]
fn dis_names_ids_as_spirv_dis_does() {
    for module in &samples()[..2] {
        let text = ours(&["dis", "--no-header", "--no-indent"], module)
            .ok()
            .text();
        // Only newer tools know this instruction by name, and all of them read its number.
        let expected = tools::disassemble(module).replace(" DebugPrintf %", " 1 %");
        assert_eq!(text, expected);
    }
}

#[test]
fn dis_reads_either_byte_order() {
    let module = tools::assemble(AWKWARD);
    let swapped: Vec<u32> = tools::words(&module)
        .iter()
        .map(|word| word.swap_bytes())
        .collect();
    let text = ours(&["dis"], &tools::bytes(&swapped)).ok().text();
    assert_eq!(text, ours(&["dis"], &module).ok().text());
}

#[test]
fn numeric_ids_are_kept_on_request_and_names_fill_the_gaps() {
    let text = b"%7 = OpTypeVoid\n%name = OpTypeBool\n%1 = OpTypeSampler";
    for (flags, expected) in [
        (&[][..], [1, 2, 3]),
        (&["--preserve-numeric-ids"], [7, 2, 1]),
    ] {
        let module = ours(&[&["as", "-o", "-"], flags].concat(), text)
            .ok()
            .stdout;
        let ids: Vec<u32> = instructions(&module)
            .chunks(2)
            .map(|inst| inst[1])
            .collect();
        assert_eq!(ids, expected);
    }
}

#[test]
fn the_target_sets_the_version_and_a_comment_does_otherwise() {
    let cases: [(&[&str], &str, u8); 3] = [
        (&[], "", 6),
        (&[], "; SPIR-V\n; Version: 1.2\n", 2),
        (&["--target-env", "vulkan1.1"], "; Version: 1.2\n", 3),
    ];
    for (flags, text, minor) in cases {
        let module = ours(&[&["as", "-o", "-"], flags].concat(), text.as_bytes())
            .ok()
            .stdout;
        assert_eq!(module[5], minor);
    }
}

#[test]
fn errors_have_a_line_and_a_column() {
    let cases = [
        ("  OpCapabilty Shader", "2:3", "did you mean `OpCapability`"),
        ("OpCapability Shadr", "2:14", "did you mean `Shader`"),
        ("OpCapability\nOpNop", "2:1", "lacks an operand"),
        ("OpName %u \"é\" 3", "2:15", "the end of OpName"),
        ("OpName %u \"open", "2:11", "closing quote"),
        ("%c = OpConstant %u 256", "2:20", "8-bit unsigned integer"),
        ("%c = OpConstant %c 1", "2:20", "no integer or float type"),
        ("%u = OpTypeBool", "2:1", "a second time"),
        ("OpTypeBool", "2:1", "needs a result"),
        ("%v = OpTypeVector %w 2", "2:19", "`%w` is never defined"),
        (
            "%s = OpExtInstImport \"GLSL.std.450\" %r = OpExtInst %u %s Sqr",
            "2:58",
            "`Sqrt`",
        ),
    ];
    for (line, place, cause) in cases {
        let text = format!("%u = OpTypeInt 8 0 ; one\r\n{line}");
        let message = Module::from_text("a.spvasm", &text)
            .unwrap_err()
            .to_string();
        let is_right = message.contains(cause) && message.contains(&format!("a.spvasm:{place}"));
        assert!(is_right, "{line}: {message}");
    }
}

#[test]
fn a_file_of_the_wrong_kind_is_refused_and_the_output_stays() {
    let module = tools::assemble(AWKWARD);
    let project = Project::new(&[("a.spvasm", AWKWARD), ("out.spv", "earlier")]);
    project.write("a.spv", &module);
    project.write("short.spv", &module[..32]);
    project
        .run(&["as", "a.spv"])
        .fails(&["a.spv", "binary module"]);
    project
        .run(&["dis", "a.spvasm", "-o", "out.spv"])
        .fails(&["a.spvasm"]);
    project
        .run(&["dis", "short.spv"])
        .fails(&["short.spv", "truncated"]);
    project.run(&["as", "gone.spvasm"]).fails(&["gone.spvasm"]);
    project.run(&["as", "a", "b"]).exits(2, &["one input"]);
    assert_eq!(project.read("out.spv"), b"earlier");
}

#[test]
fn assembly_is_an_input_of_a_build() {
    let library = r#"OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpDecorate %negate LinkageAttributes "negate" Export ; no BufferBlock here
%float = OpTypeFloat 32
%type = OpTypeFunction %float %float
%negate = OpFunction %float None %type
%x = OpFunctionParameter %float
%entry = OpLabel
%y = OpFNegate %float %x
OpReturnValue %y
OpFunctionEnd"#;
    let main = spirv_link_tests::samples::glsl("float negate(float x);", "negate(2.0)");
    let project = Project::new(&[
        ("shaders/main.comp", &main),
        ("shaders/lib.spvasm", library),
    ]);
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.2");
    Run::built(&project, "main").expect(Via::Vulkan, &[-2.0]);

    let module = Module::from_text("lib", library).unwrap();
    let again = Module::from_text("again", &module.to_text().unwrap()).unwrap();
    assert_eq!(again.to_words(), module.to_words());
}
