//! The `wgpu` target: each lowering computes the right values through wgpu, or is refused.

mod arithmetic;
#[cfg(unix)]
mod browser;
mod buffers;
mod composed;
mod constants;
mod control_flow;
mod features;
mod forms;
mod images;
mod layouts;
mod meaning;
mod refusals;
mod samplers;
mod stages;
mod translated;
mod wgsl;

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

/// `put` appends to the results. `n(i)` is `i`, in a way that no compiler can fold.
///
/// The specialization constant makes wgpu also run naga's constant evaluator over the module.
const PRELUDE: &str = "
layout(set = 0, binding = 0) buffer Results { float results[]; };
layout(set = 0, binding = 1) readonly buffer Counting { float counting[]; };
layout(constant_id = 99) const int FIRST = 0;
int written = 0;
void put(float value) { results[FIRST + written++] = value; }
void put(vec2 value) { put(value.x); put(value.y); }
void put(vec3 value) { put(value.xy); put(value.z); }
void put(vec4 value) { put(value.xy); put(value.zw); }
int n(int i) { return int(counting[abs(i)]) * sign(i); }
";

/// A project whose one output, `main`, links these files for wgpu.
fn project(files: &[(&str, &str)]) -> Project {
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    let manifest = format!("root = '.'\ntarget = 'wgpu'\n[link.main]\ninputs = {names:?}\n");
    let project = Project::new(files);
    project.write("spirv-link.toml", manifest);
    project
}

/// The same, but every output must have WGSL, and its SPIR-V is not checked for wgpu.
fn web_project(files: &[(&str, &str)]) -> Project {
    let project = project(files);
    project.edit(
        "spirv-link.toml",
        "[link",
        "[generate]\nwgpu = true\nwgpu-source = 'wgsl'\n[link",
    );
    project
}

/// The output `main` in the report of the last build.
fn described(project: &Project) -> serde_json::Value {
    project.report()["outputs"]["main"].take()
}

/// A compute shader of [`PRELUDE`] and `code`, whose `#extension` lines move to the top.
fn source(code: &str) -> String {
    let is_extension = |line: &&str| line.trim_start().starts_with("#extension");
    let (extensions, rest): (Vec<_>, Vec<_>) = code.lines().partition(is_extension);
    let (extensions, rest) = (extensions.join("\n"), rest.join("\n"));
    format!("#version 460\n{extensions}{PRELUDE}{rest}\n")
}

/// 0, 1, 2 and so on.
fn counting() -> Vec<f32> {
    (0..=255u8).map(f32::from).collect()
}

/// Builds, and binds every resource. The output must also stay valid for Vulkan.
#[track_caller]
fn built(project: &Project) -> Run {
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.3");
    let run = Run::built(project, "main");
    let report = project.report();
    let bindings = report["outputs"]["main"]["bindings"].as_array().unwrap();
    match bindings.iter().find(|it| it["name"] == "Counting") {
        Some(_) => run.named("Counting", Resource::ReadOnlyStorage(counting())),
        None => run,
    }
}

#[track_caller]
fn compute(code: &str) -> Run {
    built(&project(&[("main.comp", &source(code))]))
}

/// [`compute`] for what glslang writes only for another version of Vulkan, such as `vulkan1.0`.
#[track_caller]
fn precompiled(code: &str, env: &str) -> Run {
    let project = project(&[("main.spv", "")]);
    let module = tools::glslang(&source(code), "comp", &["--target-env", env]);
    project.write("main.spv", module);
    built(&project)
}

#[track_caller]
fn expect(code: &str, expected: &[f32]) {
    compute(code).expect(Via::Wgpu, expected);
}

/// A compute shader in assembly, whose `code` leaves floats in `%r0`, `%r1` and so on.
fn assembly(declarations: &str, code: &str, results: usize) -> Project {
    let indices = (0..results).map(|at| format!("%at{at} = OpConstant %uint {at}\n"));
    let stores = (0..results).map(|at| {
        format!("%p{at} = OpAccessChain %slot %results %at0 %at{at}\nOpStore %p{at} %r{at}\n")
    });
    let (indices, stores): (String, String) = (indices.collect(), stores.collect());
    let text = format!(
        r#"; Version: 1.4
        OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %results
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %floats ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %results DescriptorSet 0
        OpDecorate %results Binding 0
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %bool = OpTypeBool
        %float = OpTypeFloat 32
        %int = OpTypeInt 32 1
        %uint = OpTypeInt 32 0
        %floats = OpTypeRuntimeArray %float
        %block = OpTypeStruct %floats
        %buffer = OpTypePointer StorageBuffer %block
        %slot = OpTypePointer StorageBuffer %float
        %results = OpVariable %buffer StorageBuffer
        {indices}{declarations}
        %main = OpFunction %void None %action
        %start = OpLabel
        {code}
        {stores}OpReturn
        OpFunctionEnd"#
    );
    let project = project(&[("main.spv", "")]);
    project.write("main.spv", tools::assemble(&text));
    project
}

/// Covers the pixel, which lies a quarter of the way from corner 0 to each of the others.
const COVER: &str =
    "gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);";

/// A vertex stage of `outputs` and `code`, and a fragment stage that writes `pixel`.
fn pipeline(outputs: &str, code: &str, fragment: &str) -> Project {
    let vertex = format!("#version 460\n{outputs}\nvoid main() {{ {COVER} {code} }}\n");
    let fragment = format!("#version 460\n{fragment}\n")
        .replace("PIXEL", "layout(location = 0) out vec4 pixel;");
    project(&[("main.vert", &vertex), ("main.frag", &fragment)])
}
