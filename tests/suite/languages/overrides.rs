//! WGSL `override`s that no define sets.

use serde_json::Value;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{
    MANIFEST, builds, computes, computes_everywhere, configured, lib, project, set_target, wgsl,
};

fn spec_ids(project: &Project) -> Vec<u32> {
    let text = tools::disassemble(&project.output("main"));
    let ids = text.lines().filter_map(|line| line.split_once(" SpecId "));
    let mut ids: Vec<u32> = ids.map(|(_, id)| id.parse().unwrap()).collect();
    ids.sort_unstable();
    ids
}

/// The output `main` with the default of one 32-bit constant replaced, as a driver would do it.
fn specialized(project: &Project, id: u32, value: u32) -> Run {
    let mut words = tools::words(&project.output("main"));
    const DECORATE: u32 = 4 << 16 | 71;
    const SPEC_CONSTANT: u32 = 4 << 16 | 50;
    let decorates = |inst: &&[u32]| inst[0] == DECORATE && inst[2..] == [1, id];
    let constant = words.windows(4).find(decorates).unwrap()[1];
    let defines = |inst: &[u32]| inst[0] == SPEC_CONSTANT && inst[2] == constant;
    let at = words.windows(4).position(defines).unwrap();
    words[at + 3] = value;
    let described: &Value = &project.report()["outputs"]["main"];
    Run::described(&tools::bytes(&words), described)
}

#[test]
fn they_stay_specialization_constants_with_their_defaults() {
    let declarations = "@id(1) override gain = 1.5; @id(2) override on = true;
@id(3) override steps: i32 = -4; @id(4) override needed: u32; @id(5) override given = 1.0;";
    let body = "v[0] = gain; v[1] = f32(on); v[2] = f32(steps); v[3] = f32(needed); v[4] = given;";
    let files = [("main.wgsl", &*wgsl(declarations, body))];
    let project = configured("defines = { given = 8 }", "", &files);
    computes(&project, &[1.5, 1.0, -4.0, 0.0, 8.0]);
    assert_eq!(spec_ids(&project), [1, 2, 3, 4]);
    set_target(&project, "wgpu");
    builds(&project);
    let run = Run::built(&project, "main").specialize(4, 3.0);
    run.expect(Via::Wgpu, &[1.5, 1.0, -4.0, 3.0, 8.0]);
    let run = Run::built(&project, "main")
        .specialize(1, 2.5)
        .specialize(2, 0.0);
    run.specialize(4, 7.0)
        .expect(Via::Wgpu, &[2.5, 0.0, -4.0, 7.0]);
}

#[test]
fn what_depends_on_one_follows_it() {
    let library = "@id(1) override base = 2.0; @id(2) override double = base * 2;
var<private> start = double + 1;
fn get_start() -> f32 { return start; }";
    let own = "@id(3) override a = 1.0; override b = a + 1; fn get_start() -> f32;";
    let main = wgsl(own, "v[0] = get_start(); v[1] = b;");
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    computes_everywhere(&project, &[5.0, 2.0]);
    let run = || Run::built(&project, "main");
    run()
        .specialize(1, 10.0)
        .specialize(3, 5.0)
        .expect(Via::Wgpu, &[21.0, 6.0]);
    run().specialize(2, 10.0).expect(Via::Wgpu, &[11.0, 2.0]);
}

#[test]
fn one_that_two_files_declare_alike_is_one_constant() {
    let library = "override gain = 2.0; fn scaled() -> f32 { return gain * 10; }";
    let main = wgsl(
        "override gain = 2.0; fn scaled() -> f32;",
        "v[0] = gain + scaled();",
    );
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    computes(&project, &[22.0]);
    let [id] = spec_ids(&project)[..] else {
        panic!("not one constant")
    };
    specialized(&project, id, 3_f32.to_bits()).expect(Via::Vulkan, &[33.0]);
}

const SIZED: &str = "@id(7) override width = 4u;
var<workgroup> cells: array<f32, width>;
@group(0) @binding(0) var<storage, read_write> v: array<f32, 16>;
@compute @workgroup_size(width) fn main(@builtin(local_invocation_index) i: u32) {
    cells[i] += f32(i + 1);
    workgroupBarrier();
    v[i] = cells[width - 1 - i];
}";

#[test]
fn on_vulkan_they_set_workgroup_sizes_and_array_lengths() {
    let project = project(&[("main.wgsl", SIZED)]);
    computes(&project, &[4.0, 3.0, 2.0, 1.0, 0.0]);
    specialized(&project, 7, 6).expect(Via::Vulkan, &[6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0]);
    set_target(&project, "vulkan1.3");
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.3");
    assert_eq!(spec_ids(&project), [7]);
}

#[test]
fn on_wgpu_they_set_sizes_too_and_may_be_required() {
    let project = project(&[("main.wgsl", SIZED)]);
    set_target(&project, "wgpu");
    project
        .build()
        .exits(0, &["SPIR-V, the override `width` is fixed"]);
    project.edit(MANIFEST, "root", "generate.wgpu-source = 'wgsl'\nroot");
    assert!(!project.build().ok().stderr.contains("warning"));
    let run = || Run::built(&project, "main");
    run().expect(Via::Wgsl, &[4.0, 3.0, 2.0, 1.0, 0.0]);
    run().specialize(7, 2.0).expect(Via::Wgsl, &[2.0, 1.0, 0.0]);
    project.edit("main.wgsl", " = 4u", ": u32");
    project.build().ok();
    run()
        .specialize(7, 3.0)
        .expect(Via::Wgsl, &[3.0, 2.0, 1.0, 0.0]);
}

#[test]
fn on_wgpu_beside_glsl_a_size_is_fixed_with_a_warning() {
    let main = format!("{SIZED} fn other() -> f32;").replace("i + 1)", "i) + other()");
    let other = lib("float other() { return 1.0; }");
    let project = project(&[("main.wgsl", &main), ("other.glsl", &other)]);
    set_target(&project, "wgpu");
    project
        .build()
        .exits(0, &["`width` is fixed", "main.wgsl:1:17"]);
    Run::built(&project, "main").expect(Via::Wgpu, &[4.0, 3.0, 2.0, 1.0, 0.0]);
    project.edit("main.wgsl", " = 4u", ": u32");
    project
        .build()
        .fails(&["`width` needs a value", "`defines`"]);
}

#[test]
fn a_local_name_may_hide_one() {
    let declarations = "@id(1) override n = 2.0; struct S { n: f32 }
fn f(n: f32) -> f32 { return S(n).n; }";
    let project = project(&[("main.wgsl", &wgsl(declarations, "v[0] = f(5.0) + n;"))]);
    computes(&project, &[7.0]);
    assert!(builds(&project).contains("SpecId 1"));
}

#[test]
fn an_index_is_clamped_to_the_length_that_is_set() {
    let declarations = "@id(7) override cells: i32 = 4; var<workgroup> tile: array<f32, cells>;";
    let body = "for (var i = 0; i < cells; i++) { tile[i] = f32(i); } v[0] = tile[u32(v[1]) + 9];";
    let project = project(&[("main.wgsl", &wgsl(declarations, body))]);
    computes(&project, &[3.0]);
    specialized(&project, 7, 6).expect(Via::Vulkan, &[5.0]);
}

#[test]
fn only_one_that_a_type_needs_is_fixed() {
    let declarations =
        "override cells = 4u; @id(1) override gain = 2.0; var<workgroup> tile: array<f32, cells>;";
    let body = "let all: ptr<workgroup, array<f32, cells>> = &tile; (*all)[1] = 3.0; v[0] = tile[1] * gain;";
    let project = project(&[("main.wgsl", &wgsl(declarations, body))]);
    project.build().exits(0, &["`cells` is fixed"]);
    specialized(&project, 1, 5_f32.to_bits()).expect(Via::Vulkan, &[15.0]);
}

#[test]
fn a_default_that_follows_another_is_a_warning() {
    let project = project(&[(
        "main.wgsl",
        &wgsl(
            "override width = 1.0;\noverride height = width * 2.0;",
            "v[0] = height;",
        ),
    )]);
    project
        .build()
        .exits(0, &["`height` counts as not set", "main.wgsl:2"]);
}

#[test]
fn on_wgpu_two_of_one_name_with_different_defaults_get_two_ids() {
    let main = wgsl(
        "@id(1) override gain = 2.0; fn other() -> f32;",
        "v[0] = gain; v[1] = other();",
    );
    let project = project(&[
        ("main.wgsl", &main),
        (
            "lib.wgsl",
            "@id(1) override gain = 3.0; fn other() -> f32 { return gain; }",
        ),
    ]);
    computes_everywhere(&project, &[2.0, 3.0]);
    project.build().exits(0, &["differ in type or default"]);
}
