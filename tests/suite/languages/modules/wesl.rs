//! WGSL modules, composed as text.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{assert_bindings, importing, with_manifest};
use crate::languages::{builds, computes, computes_everywhere, wgsl};

#[test]
fn paths_collections_wildcards_and_reexports_lead_to_items() {
    let main = wgsl(
        "import package::{a::b::{one, deep::two as second}, prelude::*}; import package::a;",
        "v[0] = one(); v[1] = second(); v[2] = three(); v[3] = a::b::one() + super::a::four() + package::five;",
    );
    let project = importing(&[
        ("main.wesl", &main),
        ("a.wgsl", "fn four() -> f32 { return 4.0; }"),
        ("a/b.wesl", "fn one() -> f32 { return 1.0; }"),
        (
            "a/b/deep.wesl",
            "public fn two() -> f32 { return 2.0 * super::one(); } public fn third() -> f32 { return 3.0; }",
        ),
        (
            "prelude.wesl",
            "public import package::a::b::deep::third as three;",
        ),
        ("package.wesl", "const five = 5.0;"),
    ]);
    computes_everywhere(&project, &[1.0, 2.0, 3.0, 10.0]);
}

#[test]
fn modules_import_each_other_and_the_shader() {
    let main = wgsl(
        "import package::a::first; const BASE = 100.0;",
        "v[0] = first();",
    );
    let a = "fn first() -> f32 { return package::b::second() + 1.0; } fn last() -> f32 { return package::main::BASE; }";
    let project = importing(&[
        ("main.wesl", &main),
        ("a.wesl", a),
        (
            "b.wesl",
            "fn second() -> f32 { return package::a::last() + 10.0; }",
        ),
    ]);
    computes(&project, &[111.0]);
}

#[test]
fn no_name_captures_another() {
    // Each module hides a built-in that the other uses, and a local has the name of an item.
    let main = wgsl(
        "import package::m::{limit, gain}; fn min(a: f32, b: f32) -> f32 { return a + b; }",
        "v[0] = limit(5.0); v[1] = min(2.0, 3.0); v[2] = max(2.0, 3.0);
         let scale = 7.0; v[3] = package::m::scale * scale;
         v[4] = gain; { let gain = gain + 1.0; v[5] = gain; } v[6] = gain;
         for (var gain = 0.0; gain < 1.0; gain += 1.0) { v[7] = gain + 9.0; } v[8] = gain;
         switch 2 { case package::m::TWO: { v[9] = package::m::Pair(1.0, 8.0).gain; } default: {} }",
    );
    let module = "const scale = 2.0; const gain = 4.0; const TWO = 2; struct Pair { scale: f32, gain: f32 }
        fn max(gain: f32) -> f32 { return gain; } fn limit(x: f32) -> f32 { return min(max(x), scale); }";
    computes(
        &importing(&[("main.wesl", &main), ("m.wesl", module)]),
        &[2.0, 5.0, 3.0, 14.0, 4.0, 5.0, 4.0, 9.0, 4.0, 8.0],
    );
}

#[test]
fn conditions_hold_wherever_wesl_allows_them() {
    let main = wgsl(
        "@if(ZERO) import package::missing::f; @elif(ON && !UNSET) import package::m::f; @else import package::other::f;
         struct S { @if(OFF) a: array<f32, 4>, @else a: f32, @if(TEXT) b: f32 }",
        "let s = S(1.0, 2.0); v[0] = f(s.a); @if(OFF || ZERO) if true { v[1] = 1.0; } else { v[1] = 2.0; } @else { v[1] = s.b + 1.0; }
         switch 1 { @if(OFF) case 1: { v[2] = 1.0; } @if(ON) default: { v[2] = constants::TEXT; } }",
    );
    let module =
        "const STEP = 1.0; fn f(@if(OFF) extra: vec2<f32>, x: f32) -> f32 { return x + STEP; }";
    let defines = "defines = { ON = true, OFF = false, ZERO = 0, TEXT = '2.0 + 3.0', STEP = 10 }";
    computes(
        &with_manifest(defines, &[("main.wgsl", &main), ("m.wesl", module)]),
        &[11.0, 3.0, 5.0],
    );
}

#[test]
fn an_alias_is_the_type_that_it_names() {
    let main = wgsl(
        "alias Level = f32; alias Levels = array<Level, 2>; fn sum(all: Levels) -> f32 { return all[0] + all[1]; }",
        "var level: Level = 2.0; var both: Levels = array(level, 3.0); v[0] = sum(both); var plain: array<f32, 2>; plain = array(level, 7.0); v[1] = plain[0] + plain[1];",
    );
    computes_everywhere(&importing(&[("main.wgsl", &main)]), &[5.0, 9.0]);
}

#[test]
fn resources_of_modules_collide_and_are_pinned_as_any_others() {
    let module = |name| {
        format!(
            "@group(0) @binding(0) var<uniform> {name}: vec4f; fn read() -> f32 {{ return {name}.x; }}"
        )
    };
    let main = wgsl(
        "import package::{sea, sky};",
        "v[0] = sea::read(); v[1] = sky::read();",
    );
    let files = [
        ("main.wesl", &*main),
        ("sea.wesl", &module("tide")),
        ("sky.wesl", &module("wind")),
    ];
    let project = importing(&files);
    builds(&project);
    assert!(
        project
            .build()
            .ok()
            .stderr
            .lines()
            .all(|line| !line.starts_with("warning"))
    );
    assert_bindings(&project, &[("v", 0), ("tide", 1), ("wind", 2)]);
    assert_eq!(
        project.report()["outputs"]["main"]["bindings"][2]["source"],
        "sky.wesl"
    );

    let project = with_manifest("bindings.pin.wind = { set = 0, binding = 1 }", &files);
    builds(&project);
    assert_bindings(&project, &[("v", 0), ("wind", 1), ("tide", 2)]);
    Run::built(&project, "main")
        .uniform("tide", 2.0)
        .uniform("wind", 3.0)
        .expect(Via::Vulkan, &[2.0, 3.0]);
}

#[test]
fn a_module_in_two_stages_has_one_resource_and_gives_way_to_both() {
    let project = Project::new(&[
        (
            "shaders/camera.wesl",
            "@group(0) @binding(0) var<uniform> camera: vec4f;",
        ),
        (
            "shaders/main.frag.wesl",
            "@group(0) @binding(0) var<uniform> tint: vec4f; @fragment fn fs() -> @location(0) vec4f { return tint + package::camera::camera; }",
        ),
        (
            "shaders/main.vert.wesl",
            "@vertex fn vs() -> @builtin(position) vec4f { return package::camera::camera; }",
        ),
    ]);
    builds(&project);
    assert_bindings(&project, &[("tint", 0), ("camera", 1)]);
    project.write(
        "spirv-link.toml",
        "link.main.inputs = ['main.vert.wesl', 'main.frag.wesl']",
    );
    builds(&project);
    assert_bindings(&project, &[("tint", 0), ("camera", 1)]);
}

#[test]
fn overrides_of_modules_can_be_set_and_collide() {
    let main = wgsl(
        "@id(0) override own = 1.0;",
        "v[0] = own; v[1] = package::m::gain; v[2] = package::m::bias;",
    );
    let project = importing(&[
        ("main.wesl", &main),
        ("m.wesl", "@id(0) override gain = 2.0; override bias = 3.0;"),
    ]);
    computes_everywhere(&project, &[1.0, 2.0, 3.0]);
    let report = project.report();
    let constants = report["outputs"]["main"]["spec_constants"]
        .as_array()
        .unwrap();
    let id = |name| {
        constants.iter().find(|it| it["name"] == name).unwrap()["id"]
            .as_u64()
            .unwrap() as u32
    };
    Run::built(&project, "main")
        .specialize(id("gain"), 5.0)
        .specialize(id("bias"), 6.0)
        .expect(Via::Wgpu, &[1.0, 5.0, 6.0]);
}

#[test]
fn a_reexported_entry_point_is_the_shader_s_own() {
    let pass = wgsl("", "v[0] = 6.0;").replace("fn main", "public fn fill");
    let other = "@compute @workgroup_size(1) public fn unused() {}";
    let project = Project::new(&[
        (
            "shaders/main.wesl",
            "public import package::lib::pass::fill as main;",
        ),
        ("shaders/lib/pass.wesl", &(pass + other)),
    ]);
    computes(&project, &[6.0]);
    assert_eq!(
        project.report()["outputs"]["main"]["entry_points"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_prototype_is_supplied_by_the_shader_or_by_a_module_that_it_imports() {
    let shading =
        "fn shadow() -> f32; fn tint() -> f32; fn shade() -> f32 { return shadow() * tint(); }";
    let relief = "var<private> calls = 0.0; fn height() -> f32 { calls += 1.0; return calls; } fn shadow() -> f32 { return 10.0 * height(); }
        fn tint() -> f32 { return 99.0; }";
    let main = wgsl(
        "import package::{shading::shade, relief::height}; fn tint() -> f32 { return 3.0; }",
        "v[0] = height(); v[1] = shade(); v[2] = height();",
    );
    let project = importing(&[
        ("main.wesl", &main),
        ("shading.wesl", shading),
        ("relief.wesl", relief),
    ]);
    computes_everywhere(&project, &[1.0, 60.0, 3.0]);
    project.write("spirv-link.toml", "root = '.'");
    computes(&project, &[1.0, 60.0, 3.0]);
}

#[test]
fn a_discovered_module_supplies_a_prototype_and_is_otherwise_not_compiled() {
    let main = wgsl("fn wanted() -> f32;", "v[0] = wanted();");
    let project = Project::new(&[
        ("shaders/main.wgsl", &main),
        (
            "shaders/a.wesl",
            "fn deeper() -> f32; fn wanted() -> f32 { return deeper() + 1.0; }",
        ),
        ("shaders/b.wesl", "fn deeper() -> f32 { return 4.0; }"),
        (
            "shaders/needs_a_feature.wesl",
            "@if(FOG) const D = 1.0; fn fog() -> f32 { return D; }",
        ),
    ]);
    computes(&project, &[5.0]);
    assert_eq!(project.work(), (3, 1));
}

#[test]
fn directives_and_assertions_come_with_the_modules_that_are_used() {
    let main = wgsl("import package::{used::f, unused::g};", "v[0] = f(v[1]);");
    let used = "enable f16; diagnostic(off, derivative_uniformity); const_assert N > 0; const N = 2; fn f(x: f32) -> f32 { return f32(f16(sqrt(x))); }";
    let project = importing(&[
        ("main.wesl", &main),
        ("used.wesl", used),
        ("unused.wesl", "const_assert false; fn g() {}"),
    ]);
    assert!(builds(&project).contains("Float16"));
    project.edit("used.wesl", "N = 2", "N = 0");
    project.build().fails(&["used.wesl:1", "const_assert"]);
}

#[test]
fn debug_information_has_each_module_s_own_lines() {
    let main = wgsl("import package::m::f;", "v[0] = f(v[1]);");
    let module = "fn unused() {\n}\n\n\nfn f(x: f32) -> f32 {\n\n    return sqrt(x);\n}\n";
    let text = builds(&with_manifest(
        "debug-info = true",
        &[("main.wesl", &main), ("m.wesl", module)],
    ));
    let string = text
        .lines()
        .find(|line| line.ends_with("OpString \"m.wesl\""))
        .unwrap();
    let (before, _) = text.split_once(" Sqrt ").unwrap();
    let line = before
        .lines()
        .rfind(|line| line.contains("OpLine"))
        .unwrap();
    assert!(
        line.contains(&format!(
            "OpLine {} 7 ",
            string.split_whitespace().next().unwrap()
        )),
        "{text}"
    );
}

#[test]
fn an_array_of_textures_without_a_length_is_valid() {
    let textures =
        "enable wgpu_binding_array; @group(0) @binding(1) var all: binding_array<texture_2d<f32>>;";
    let main = wgsl(textures, "v[0] = textureLoad(all[2], vec2(0), 0).x;");
    assert!(builds(&importing(&[("main.wgsl", &main)])).contains("RuntimeDescriptorArray"));
}
