//! WGSL `override`s that no define sets.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::modules::importing;
use super::{
    MANIFEST, builds, comp, computes, computes_everywhere, configured, lib, project, set_target,
    wgsl,
};

fn spec_ids(project: &Project) -> Vec<u32> {
    let text = tools::disassemble(&project.output("main"));
    let ids = text.lines().filter_map(|line| line.split_once(" SpecId "));
    let mut ids: Vec<u32> = ids.map(|(_, id)| id.parse().unwrap()).collect();
    ids.sort_unstable();
    ids
}

fn specialized(project: &Project, id: u32, value: f64) -> Run {
    Run::built(project, "main").specialize(id, value)
}

/// The id of the override `name` that `file` declares.
fn id_of(project: &Project, file: &str, name: &str) -> u32 {
    let report = project.report();
    let mut listed = report["outputs"]["main"]["spec_constants"]
        .as_array()
        .unwrap()
        .iter();
    let found = listed.find(|it| it["source"] == file && it["name"] == name);
    found.unwrap()["id"].as_u64().unwrap() as u32
}

/// Builds for each target and, for wgpu, also beside a GLSL file, so that the WGSL is translated.
fn on_every_way(main: &str, check: impl Fn(&Project, Via)) {
    for (target, has_glsl) in [
        ("vulkan1.2", false),
        ("vulkan1.3", false),
        ("wgpu", false),
        ("wgpu", true),
    ] {
        let files = [
            ("main.wgsl", main),
            ("other.glsl", &lib("void unused() {}")),
        ];
        let project = project(&files[..1 + usize::from(has_glsl)]);
        set_target(&project, target);
        let said = project.build().ok().stderr;
        assert!(!said.contains("warning"), "{said}");
        tools::assert_valid(
            &project.output("main"),
            target.replace("wgpu", "vulkan1.1").as_str(),
        );
        check(
            &project,
            if target == "wgpu" {
                Via::Wgpu
            } else {
                Via::Vulkan
            },
        );
    }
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
    specialized(&project, id, 3.0).expect(Via::Vulkan, &[33.0]);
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
    specialized(&project, 7, 6.0).expect(Via::Vulkan, &[6.0, 5.0, 4.0, 3.0, 2.0, 1.0, 0.0]);
    set_target(&project, "vulkan1.3");
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.3");
    assert_eq!(spec_ids(&project), [7]);
}

#[test]
fn on_wgpu_they_set_sizes_too_and_may_be_required() {
    let project = project(&[("main.wgsl", SIZED)]);
    set_target(&project, "wgpu");
    assert!(!project.build().ok().stderr.contains("warning"));
    // The SPIR-V has only the default, and no id that would seem to set it.
    Run::built(&project, "main").expect(Via::Spirv, &[4.0, 3.0, 2.0, 1.0, 0.0]);
    assert_eq!(spec_ids(&project), [0; 0]);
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
fn a_size_may_be_an_expression_of_overrides() {
    let main = "@id(1) override side = 2; @id(2) override wide = false; @id(3) override cells = side * 2;
const MOST = 12; alias Tile = array<f32, cells>;
var<workgroup> tile: Tile; var<workgroup> spare: array<f32, 1 << u32(side)>;
@group(0) @binding(0) var<storage, read_write> v: array<f32, 16>;
@compute @workgroup_size(min(side * 2, MOST), select(1, 2, wide)) fn main(@builtin(local_invocation_index) i: u32) {
    v[i + 2] = 1.0;
    if i > 0 { return; }
    for (var at = 0; at < cells; at++) { tile[at] = f32(at); }
    for (var at = 0; at < cells; at++) { v[0] += tile[at]; }
    for (var at = 0; at < 1 << u32(side); at++) { spare[at] = f32(at); }
    for (var at = 0; at < 1 << u32(side); at++) { v[1] += spare[at]; }
}";
    let expected =
        |sums: [f32; 2], invocations: usize| [&sums[..], &vec![1.0; invocations], &[0.0]].concat();
    on_every_way(main, |project, via| {
        Run::built(project, "main").expect(via, &expected([6.0, 6.0], 4));
        specialized(project, 1, 3.0).expect(via, &expected([15.0, 28.0], 6));
        let all = specialized(project, 1, 3.0)
            .specialize(2, 1.0)
            .specialize(3, 4.0);
        all.expect(via, &expected([6.0, 28.0], 12));
    });
}

#[test]
fn a_size_that_spirv_cannot_compute_is_an_error_unless_wgsl_is_composed() {
    let declarations =
        "@id(1) override scale = 1.5;\nvar<workgroup> tile: array<f32, u32(scale * 2)>;";
    let project = project(&[(
        "main.wgsl",
        &wgsl(declarations, "tile[1] = scale; v[0] = tile[1];"),
    )]);
    project
        .build()
        .fails(&["cannot compute this size", "main.wgsl:2", "`defines`"]);
    set_target(&project, "wgpu");
    project.build().ok();
    specialized(&project, 1, 4.0).expect(Via::Wgpu, &[4.0]);
    project.write("other.glsl", lib(""));
    project.edit(MANIFEST, "\"main.wgsl\"", "'main.wgsl', 'other.glsl'");
    project.build().fails(&["cannot compute this size"]);
}

#[test]
fn entry_points_of_different_sizes_need_vulkan_1_3() {
    let main = format!("{SIZED} @compute @workgroup_size(width) fn other() {{}}");
    let project = project(&[("main.wgsl", &main)]);
    builds(&project);
    specialized(&project, 7, 2.0)
        .entry("main")
        .expect(Via::Vulkan, &[2.0, 1.0, 0.0]);
    project.edit("main.wgsl", "(width) fn other", "(8) fn other");
    project
        .build()
        .fails(&["only some entry points", "main.wgsl:4", "vulkan1.3"]);
    for (target, via) in [("vulkan1.3", Via::Vulkan), ("wgpu", Via::Wgpu)] {
        set_target(&project, target);
        project.build().ok();
        specialized(&project, 7, 2.0)
            .entry("main")
            .expect(via, &[2.0, 1.0, 0.0]);
    }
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
    specialized(&project, 7, 6.0).expect(Via::Vulkan, &[5.0]);
}

#[test]
fn one_that_a_type_in_a_function_names_can_be_set() {
    let declarations = "@id(1) override cells = 4u; var<workgroup> tile: array<f32, cells>;";
    let body = "let all: ptr<workgroup, array<f32, cells>> = &tile;
        for (var i = 0u; i < cells; i++) { (*all)[i] = f32(i); }
        { const cells = 2; var own: array<f32, cells>; v[1] = own[1]; }
        v[0] = tile[u32(v[1]) + 20];";
    let project = project(&[("main.wgsl", &wgsl(declarations, body))]);
    computes(&project, &[3.0]);
    specialized(&project, 1, 9.0).expect(Via::Vulkan, &[8.0]);
}

#[test]
fn one_that_follows_another_takes_any_value_that_it_is_set_to() {
    let declarations = "const TWO = 2; alias Number = f32; @id(1) override width = 1.0;
@id(2) override height: Number = width * TWO; @id(3) override count = i32(height) - 2; @id(4) override tall = height > 5;";
    let main = wgsl(
        declarations,
        "v[0] = height; v[1] = f32(count); v[2] = f32(tall);",
    );
    on_every_way(&main, |project, via| {
        let listed = &project.report()["outputs"]["main"]["spec_constants"];
        assert_eq!(
            (listed.as_array().unwrap().len(), &listed[1]["default"]),
            (4, &2.0.into())
        );
        let wider = || specialized(project, 1, 5.0);
        Run::built(project, "main").expect(via, &[2.0, 0.0, 0.0]);
        wider().expect(via, &[10.0, 8.0, 1.0]);
        for height in [0.0, 1.0, 2.0] {
            wider()
                .specialize(2, height.into())
                .expect(via, &[height, height - 2.0, 0.0]);
        }
        wider()
            .specialize(3, 0.0)
            .specialize(4, 0.0)
            .expect(via, &[10.0, 0.0, 0.0]);
    });
}

#[test]
fn those_of_two_modules_are_two_constants() {
    let module = |name| format!("override scale = 1.0; fn {name}() -> f32 {{ return scale; }}");
    let (fog, rain) = (module("fog"), module("rain"));
    let body = "v[0] = fog(); v[1] = rain();";
    for main in [
        (
            "main.wesl",
            &*wgsl("import package::{fog::fog, rain::rain};", body),
        ),
        (
            "main.comp",
            &*comp("#include <package/fog.h>\n#include <package/rain.h>", body),
        ),
    ] {
        for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
            let project = importing(&[main, ("fog.wesl", &fog), ("rain.wgsl", &rain)]);
            set_target(&project, target);
            assert!(!project.build().ok().stderr.contains("warning"));
            specialized(&project, id_of(&project, "fog.wesl", "scale"), 9.0)
                .expect(via, &[9.0, 1.0]);
            specialized(&project, id_of(&project, "rain.wgsl", "scale"), 9.0)
                .expect(via, &[1.0, 9.0]);
        }
    }
}

#[test]
fn one_that_two_stages_import_is_one_constant() {
    let vertex =
        "#version 450\n#include <package/fog.h>\nvoid main() { gl_Position = vec4(fog()); }";
    let fragment = "import package::fog::fog; @fragment fn paint() -> @location(0) vec4f { return vec4(fog()); }";
    let project = Project::new(&[
        ("shaders/main.vert", vertex),
        ("shaders/main.wesl", fragment),
        (
            "shaders/fog.wesl",
            "override scale = 1.0; fn fog() -> f32 { return scale; }",
        ),
    ]);
    builds(&project);
    assert_eq!(spec_ids(&project).len(), 1);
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

#[test]
fn two_stages_share_the_override_of_a_module_that_both_import() {
    let module =
        "override gain = 1.0; override glow = gain * 2.0; fn get() -> f32 { return glow; }";
    let vertex = "@vertex fn cover(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
        return vec4(vec2f(vec2(i & 1, i >> 1)) * 4.0 - 1.0, 0.0, min(1.0, package::tone::get())); }";
    let fragment =
        "@fragment fn paint() -> @location(0) vec4f { return vec4(package::tone::get()); }";
    for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
        let project = Project::new(&[
            (
                "spirv-link.toml",
                &*format!("target = '{target}'\n[link.main]\ninputs = ['v.wesl', 'f.wesl']"),
            ),
            ("shaders/v.wesl", vertex),
            ("shaders/f.wesl", fragment),
            ("shaders/tone.wesl", module),
        ]);
        project.build().ok();
        let listed = project.report()["outputs"]["main"]["spec_constants"].take();
        assert_eq!(listed.as_array().unwrap().len(), 2, "{listed}");
        specialized(&project, id_of(&project, "tone.wesl", "gain"), 3.0).expect(via, &[6.0]);
        specialized(&project, id_of(&project, "tone.wesl", "glow"), 2.0).expect(via, &[2.0]);
    }
}
