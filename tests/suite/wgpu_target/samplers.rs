use spirv_link_tests::gpu::{self, Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{built, compute, counting, project, source};

fn gray(level: u8) -> Resource {
    Resource::Image(vec![[level; 4]])
}

fn slots(project: &Project) -> Vec<String> {
    let report = project.report();
    let bindings = report["outputs"]["main"]["bindings"].as_array().unwrap();
    let slot =
        |it: &serde_json::Value| format!("{} {}", it["binding"], it["name"].as_str().unwrap());
    bindings
        .iter()
        .filter(|it| it["set"] == 1)
        .map(slot)
        .collect()
}

#[test]
fn a_sampler_is_split_off_only_if_it_samples() {
    let code = source(
        "layout(set = 1, binding = 0) uniform sampler2D sampled;
        layout(set = 1, binding = 1) uniform sampler2D fetched;
        layout(set = 1, binding = 2) uniform sampler2D unused;
        void main() { put(textureLod(sampled, vec2(0), 0.0).y); put(texelFetch(fetched, ivec2(0), 0).z); }",
    );
    let project = project(&[("main.comp", &code)]);
    built(&project).expect(Via::Wgpu, &[0.2, 0.4]);
    assert_eq!(
        slots(&project),
        ["0 sampled", "1 fetched", "2 sampled_sampler"]
    );
}

#[test]
fn parameters_carry_samplers_through_libraries() {
    let main = source(
        "layout(set = 1, binding = 0) uniform sampler2D dark;
        layout(set = 1, binding = 1) uniform sampler2D light;
        vec2 both(sampler2D first, float scale, sampler2D second);
        void main() { put(both(dark, 10.0, light)); put(both(light, 100.0, dark)); }",
    );
    let library = "#version 460
        float _red(sampler2D image) { return textureLod(image, vec2(0), 0.0).x; }
        vec2 both(sampler2D first, float scale, sampler2D second) {
            return vec2(_red(first), _red(second)) * scale;
        }";
    let run = built(&project(&[
        ("main.comp", &main),
        ("lib.comp.glsl", library),
    ]));
    let run = run.named("dark", gray(51)).named("light", gray(204));
    run.expect(Via::Wgpu, &[2.0, 8.0, 80.0, 20.0]);
}

#[test]
fn arrays_are_split_with_their_indices() {
    let code = source(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(set = 1, binding = 0) uniform sampler2D images[3];
        float red(sampler2D image) { return textureLod(image, vec2(0), 0.0).x; }
        float last(sampler2D all[3]) { return red(all[2]); }
        void main() {
            put(red(images[0])); put(red(images[n(1)])); put(last(images));
            put(textureLod(images[nonuniformEXT(n(1))], vec2(0), 0.0).x);
        }",
    );
    let project = project(&[("main.comp", &code)]);
    let pin = "[bindings.pin]\nimages_sampler = { set = 1, binding = 3 }\n[link";
    project.edit("spirv-link.toml", "[link", pin);
    let (run, expected) = (built(&project), [0.2, 0.4, 0.6, 0.4]);
    if gpu::supports(
        wgpu::Features::TEXTURE_BINDING_ARRAY
            | wgpu::Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
    ) {
        let images = Resource::Images(vec![[51; 4], [102; 4], [153; 4]]);
        run.named("images", images).expect(Via::Wgpu, &expected);
    }

    // Every adapter can run it once spirv-opt has given each element a binding of its own.
    let branch = [
        "--replace-desc-array-access-using-var-index",
        "--eliminate-dead-code-aggressive",
    ];
    let args = [
        &branch[..],
        &branch,
        &["--descriptor-scalar-replacement", "-", "-o", "-"],
    ]
    .concat();
    let apart = tools::tool("spirv-opt", &args, &project.output("main"))
        .ok()
        .stdout;
    let mut run = Run::compute(&apart).results(0, 0);
    for (index, level) in (0..).zip([51, 102, 153]) {
        run = run
            .bind(1, index, gray(level))
            .bind(1, 3 + index, Resource::Sampler);
    }
    (run.bind(0, 1, Resource::ReadOnlyStorage(counting()))).expect(Via::Vulkan, &expected);
}

#[test]
fn separate_images_and_samplers_pass_through_functions() {
    let run = compute(
        "layout(set = 1, binding = 0) uniform texture2D image;
        layout(set = 1, binding = 1) uniform sampler nearest;
        float red(texture2D t, sampler s) { return textureLod(sampler2D(t, s), vec2(0), 0.0).x; }
        void main() { put(red(image, nearest)); }",
    );
    run.named("image", gray(153)).expect(Via::Wgpu, &[0.6]);
}

const LOADED_EARLY: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block  OpMemberDecorate %block 0 Offset 0
    OpDecorate %results DescriptorSet 0  OpDecorate %results Binding 0
    OpDecorate %albedo DescriptorSet 0  OpDecorate %albedo Binding 1
    %void = OpTypeVoid  %action = OpTypeFunction %void
    %bool = OpTypeBool  %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2  %vec4 = OpTypeVector %float 4
    %block = OpTypeStruct %vec4  %buffer = OpTypePointer StorageBuffer %block
    %image = OpTypeImage %float 2D 0 0 0 1 Unknown  %combined = OpTypeSampledImage %image
    %handle = OpTypePointer UniformConstant %combined
    %results = OpVariable %buffer StorageBuffer  %albedo = OpVariable %handle UniformConstant
    %yes = OpConstantTrue %bool  %zero = OpConstant %float 0  %origin = OpConstantNull %vec2
    %main = OpFunction %void None %action  %start = OpLabel
    %loaded = OpLoad %combined %albedo
    OpSelectionMerge %end None  OpBranchConditional %yes %then %end
    %then = OpLabel
    %texel = OpImageSampleExplicitLod %vec4 %loaded %origin Lod %zero
    %whole = OpCompositeConstruct %block %texel  OpStore %results %whole
    OpBranch %end
    %end = OpLabel  OpReturn  OpFunctionEnd"#;

#[test]
fn the_link_command_splits_a_nameless_sampler_that_is_used_in_a_later_block() {
    let project = Project::new(&[]);
    project.write("in.spv", tools::assemble(LOADED_EARLY));
    (project.run(&["link", "--target-env", "wgpu", "in.spv", "-o", "out.spv"])).ok();
    let module = project.read("out.spv");
    tools::assert_valid(&module, "vulkan1.2");
    let run = Run::compute(&module).results(0, 0).bind(0, 1, gray(51));
    (run.bind(0, 2, Resource::Sampler)).expect(Via::Wgpu, &[0.2; 4]);
}
