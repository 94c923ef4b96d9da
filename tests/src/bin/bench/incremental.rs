//! What a build costs after one edit, after none, and at ten times the size.

use std::fs;
use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{
    Cost, Goal, Profile, measure, median, medians_in_turn, print_ratio, product,
};
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, tools};

/// The profile, and whether the manifest has a table for each shader.
const CASES: [(Profile, bool); 4] = [
    (Profile::Release, false),
    (Profile::Release, true),
    (Profile::Debug, false),
    (Profile::Debug, true),
];

const GLSL_LIBRARY: &str = "
float distribution(float n_h, float roughness) {
    float a = roughness * roughness, d = n_h * n_h * (a * a - 1.0) + 1.0;
    return a * a / (3.14159 * d * d);
}
vec3 fresnel(float v_h, vec3 base) { return base + (1.0 - base) * pow(1.0 - v_h, 5.0); }
vec3 shade(vec3 n, vec3 v, vec3 l, vec3 base) {
    vec3 h = normalize(v + l), f = fresnel(max(dot(v, h), 0.0), base);
    return (base * (1.0 - f) + f * distribution(max(dot(n, h), 0.0), ROUGHNESS)) * max(dot(n, l), 0.0);
}
";
pub const GLSL_IMPORT: &str = "vec3 shade(vec3 n, vec3 v, vec3 l, vec3 base);";
const GLSL_OWN: &str = "vec3 shade(vec3 n, vec3 v, vec3 l, vec3 base) { return base * dot(n, l); }";

pub fn glsl_library(edit: usize) -> String {
    GLSL_LIBRARY.replace("ROUGHNESS", &format!("0.5{edit:03}"))
}

pub fn glsl_shader(index: usize, shade: &str) -> String {
    format!(
        "#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;
layout(set = 0, binding = 0) uniform Scene {{ mat4 view; vec4 eye; vec4 lights[4]; }} scene;
layout(set = 1, binding = 0) uniform sampler2D albedo;
{shade}
void main() {{
    vec3 base = texture(albedo, uv * {index}.5).rgb, sum = vec3(0.02);
    vec3 v = normalize(scene.eye.xyz - position);
    for (int i = 0; i < 4; i++) {{
        vec3 l = normalize(scene.lights[i].xyz - position);
        sum += shade(normalize(normal), v, l, base) * scene.lights[i].w;
    }}
    color = vec4(sum / (sum + 1.0), 1.0);
}}
"
    )
}

fn tables() -> String {
    let table = |index: usize| {
        let library = if index.is_multiple_of(2) {
            r#", "lib/shade.glsl""#
        } else {
            ""
        };
        format!("[link.s{index}]\ninputs = [\"s{index}.frag\"{library}]\n")
    };
    (0..200).map(table).collect()
}

/// Both profiles use one cache, so the shaders are compiled once.
fn build(program: &Path, project: &Project) -> Command {
    let mut command = Command::new(program);
    command.current_dir(project.dir());
    command.args(project.build_command().get_args());
    command.arg("--cache-dir").arg(project.beside("cache"));
    command
}

/// 200 GLSL shaders, of which 100 use one library.
pub fn edits(_corpus: &Path) {
    let project = Project::new(&[]);
    let mut recompiling = Cost::default();
    for index in 0..200 {
        let uses_library = index % 2 == 0;
        let shade = if uses_library { GLSL_IMPORT } else { GLSL_OWN };
        project.write(format!("shaders/s{index}.frag"), glsl_shader(index, shade));
        if uses_library {
            project.write("whole.frag", glsl_shader(index, &glsl_library(0)));
            let mut glslang = Command::new(tools::GLSLANG);
            glslang.args(["--target-env", "vulkan1.2", "whole.frag", "-o", "whole.spv"]);
            recompiling = recompiling.then(measure(glslang.current_dir(project.dir())));
        }
    }
    println!("  glslang on the 100 users: {recompiling}");
    let (mut edits, mut notes) = (0, 0);
    let mut edit = || {
        edits += 1;
        let library = format!("#version 450{}", glsl_library(edits));
        project.write("shaders/lib/shade.glsl", library);
    };
    edit();
    for (profile, has_tables) in CASES {
        let (manifest, how) = match has_tables {
            true => (tables(), "200 tables"),
            false => (String::new(), "discovery"),
        };
        project.write("spirv-link.toml", manifest);
        println!("  {profile:?}, {how}");
        let mut command = build(&product(profile), &project);
        tools::run(&mut command).ok();
        let edited = median(5, || {
            edit();
            let cost = measure(&command);
            assert_eq!(project.work(), (1, 100));
            cost
        });
        tools::assert_valid(&project.output("s0"), "vulkan1.2");
        println!("  library edited (compiled: 1, linked: 100): {edited}");
        let ratio = recompiling.time() / edited.time();
        print_ratio("times cheaper than glslang", ratio, Goal::AtLeast(20.0));

        let b3sum = hash_files(&project);
        let [idle, hashing] = medians_in_turn(31, [&command, &b3sum]);
        assert_eq!(project.work(), (0, 0));
        println!("  nothing changed: {idle}; b3sum on inputs and outputs: {hashing}");
        let ratio = idle.time() / hashing.time();
        print_ratio("times the cost of b3sum", ratio, Goal::AtMost(2.0));

        let unread = median(11, || {
            notes += 1;
            project.write("shaders/notes.txt", format!("{notes}"));
            project.write("shaders/lib/unused.wesl", wgsl_library(notes));
            measure(&command)
        });
        print_ratio(
            "after edits of files that no output reads, times the cost of no change",
            unread.time() / idle.time(),
            Goal::AtMost(1.5),
        );
    }
}

fn hash_files(project: &Project) -> Command {
    let mut b3sum = Command::new("b3sum");
    b3sum.args(["--no-mmap", "--num-threads", "1"]);
    b3sum.arg(project.path("spirv-link.toml"));
    b3sum.args(corpus::files(&project.path("shaders"), &["frag", "glsl"]));
    b3sum.args(corpus::files(&project.out_dir(), &["spv", "rs", "json"]));
    b3sum
}

pub fn wgsl_library(edit: usize) -> String {
    format!("fn damp(v: vec4f, dt: f32) -> vec4f {{ return v * exp(-{edit}.5 * dt); }}\n")
}

/// `count` WGSL shaders, of which every other uses one library.
pub fn wgsl_project(count: usize) -> Project {
    let project = Project::new(&[("shaders/lib/damp.wgsl", &wgsl_library(0))]);
    for index in 0..count {
        let body = if index % 2 == 0 {
            ";"
        } else {
            " { return v; }"
        };
        let shader = format!(
            "struct Particle {{ position: vec4f, velocity: vec4f }}
@group(0) @binding(0) var<storage, read_write> particles: array<Particle>;
@group(0) @binding(1) var<uniform> dt: f32;
fn damp(v: vec4f, dt: f32) -> vec4f{body}
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
    let velocity = damp(particles[id.x].velocity + vec4f(0, -{index}.5, 0, 0) * dt, dt);
    particles[id.x] = Particle(particles[id.x].position + velocity * dt, velocity);
}}
"
        );
        project.write(format!("shaders/s{index}.wgsl"), shader);
    }
    project
}

/// 2,000 WGSL shaders against 200.
pub fn scaling(_corpus: &Path) {
    let program = product(Profile::Release);
    let [small, large] = [200, 2000].map(|count| {
        let project = wgsl_project(count);
        let command = build(&program, &project);
        let run = |compiled: usize, linked: usize| {
            let cost = measure(&command);
            assert_eq!(project.work(), (compiled as u64, linked as u64));
            cost
        };
        let cold = median(5, || {
            let _ = fs::remove_dir_all(project.beside("cache"));
            let _ = fs::remove_dir_all(project.out_dir());
            run(count + 1, count)
        });
        let mut edits = 0;
        let edited = median(5, || {
            edits += 1;
            project.write("shaders/lib/damp.wgsl", wgsl_library(edits));
            run(1, count / 2)
        });
        [cold, edited, median(15, || run(0, 0))]
    });
    let builds = ["cold", "library edited", "nothing changed"];
    for (what, (small, large)) in builds.into_iter().zip(small.into_iter().zip(large)) {
        println!("  {what}: {small} for 200; {large} for 2,000");
        print_ratio("time", large.time() / small.time(), Goal::AtMost(12.0));
        let memory = large.memory as f64 / small.memory as f64;
        print_ratio("memory", memory, Goal::AtMost(12.0));
    }
}
