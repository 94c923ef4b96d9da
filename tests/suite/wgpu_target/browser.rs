//! Chromium is stricter than naga, above all about uniformity.

use spirv_link_tests::browser;
use spirv_link_tests::project::{Project, checkout, outputs_in};
use spirv_link_tests::tools;

use super::{counting, described, source, web_project};

#[track_caller]
fn assert_taken(sources: &[String]) {
    for (source, error) in sources.iter().zip(browser::errors(sources)) {
        assert_eq!(error, None, "{source}");
    }
}

#[test]
fn it_takes_every_shader_of_the_example() {
    let project = Project::new(&[]);
    let mut command = project.build_command();
    tools::run(command.current_dir(checkout().join("example-app"))).ok();
    let sources = Vec::from_iter(project.output_names().iter().map(|it| project.wgsl(it)));
    assert_eq!(outputs_in(&project.out_dir()).len(), 2 * sources.len() + 1);
    assert!(sources.len() > 1);
    assert_taken(&sources);
}

#[test]
fn it_runs_wgsl_that_calls_glsl() {
    let library = "#version 450
        struct Light { float power; };
        layout(binding = 0, row_major) uniform Scene { float weights[2]; Light light; mat2 turn; } scene;
        float weigh(int at, inout float total) { total += scene.light.power; return scene.weights[at]; }
        vec2 turned(vec2 it) { return scene.turn * it; }";
    let main = "import package::scene::{turned, weigh};
        @group(0) @binding(0) var<storage, read_write> results: array<f32>;
        @compute @workgroup_size(2) fn main(@builtin(local_invocation_index) lane: u32) {
            var total = 0.5;
            results[lane * 3] = weigh(i32(lane), &total);
            results[lane * 3 + 1] = total;
            results[lane * 3 + 2] = turned(vec2(1.0, 0.0))[lane];
        }";
    let project = web_project(&[("main.wesl", main)]);
    project.write("scene.glsl", library);
    project.build().ok();
    assert_eq!(described(&project)["bindings"][1]["binding"], 1);
    let results = browser::dispatch(&project.wgsl("main"), &[(0, vec![0.0; 6]), (1, counting())]);
    assert_eq!(results, [0.0, 8.5, 12.0, 4.0, 8.5, 16.0]);
}

#[test]
fn barriers_and_samples_stay_uniform() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> results: array<f32>;
        var<workgroup> tile: u32;
        @compute @workgroup_size(4) fn main(@builtin(workgroup_id) group: vec3u) {
            if group.x > 7 || workgroupUniformLoad(&tile) > 1 { return; }
            workgroupBarrier();
            results[0] = 1.0;
        }";
    let glsl = source(
        "shared float tile; void main() { if (gl_WorkGroupID.x > 7) return; tile = 2; barrier(); put(tile); }",
    );
    let fragment = "#version 450
        layout(binding = 0) uniform samplerCube sky;
        layout(location = 0) in vec3 ray; layout(location = 0) out vec4 pixel;
        void main() { pixel = vec4(0); if (ray.y > 0) pixel = texture(sky, ray) + dFdx(ray.x); }";
    let files = [
        ("main.wgsl", wgsl),
        ("main.comp", &glsl),
        ("main.frag", fragment),
    ];
    let sources = files.map(|file| {
        let project = web_project(&[file]);
        project.build().ok();
        project.wgsl("main")
    });
    assert_taken(&sources);
    let divergent = sources[0].replace("workgroup_id", "local_invocation_id");
    assert!(
        browser::errors(&[divergent])[0]
            .as_ref()
            .unwrap()
            .contains("uniform")
    );
}

#[test]
fn it_takes_constant_operands_that_are_wrong_only_in_a_branch_that_never_runs() {
    let code = "const float SOFT = 0.0; const int BITS = 40; layout(constant_id = 1) const int SIDE = 2;
        layout(local_size_x_id = 2) in; shared float tile[SIDE > 0 ? SIDE * 2 : 1];
        void main() {
            float x = n(1); tile[n(0)] = x;
            put(SOFT > 0.0 ? smoothstep(0.5 - SOFT, 0.5 + SOFT, x) : step(0.5, tile[0]));
            put(SOFT > 1.0 ? smoothstep(vec2(0, 1), vec2(1), vec2(x)).x + clamp(x, 1.0, SOFT) : 2.0);
            put(SOFT > 1.0 ? clamp(ivec2(x), BITS, 3).x + bitfieldExtract(n(1), 8, BITS) + ldexp(x, BITS * 9) : 3.0);
        }";
    let project = web_project(&[("main.comp", &source(code))]);
    project.build().ok();
    let results = browser::dispatch(&project.wgsl("main"), &[(0, vec![0.0; 3]), (1, counting())]);
    assert_eq!(results, [1.0, 2.0, 3.0]);
}
