//! Slang files as shaders, and as libraries that GLSL and WESL import.

mod compilers;
mod hlsl;
mod items;
mod resources;
mod stages;

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::modules::{bindings, importing, with_manifest};
use super::{MANIFEST, builds, comp, computes, computes_everywhere, set_target, wgsl};

fn shader(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}\n[[vk::binding(0)]] RWStructuredBuffer<float> v;\n\
         [shader(\"compute\")] [numthreads(1, 1, 1)] void main() {{ {body} }}\n"
    )
}

#[test]
fn a_picture_is_drawn_with_a_library_that_glsl_and_wesl_both_import() {
    let library = "import lib.gain;
struct Tint { float3 color; float alpha; };
static const float DEPTH = 0.5;
float4 corner(uint index) { return float4(index == 1 ? 3.0 : -1.0, index == 2 ? 3.0 : -1.0, DEPTH, 1.0); }
float4 paint(Tint tint) { return float4(gained(tint.color), tint.alpha); }";
    let project = Project::new(&[
        ("shaders/lib/light.slang", library),
        (
            "shaders/lib/gain.slang",
            "float3 gained(float3 color) { return color * 0.5; }",
        ),
        (
            "shaders/main.vert",
            "#version 450\n#include <package/lib/light.h>\nvoid main() { gl_Position = corner(gl_VertexIndex); }",
        ),
        (
            "shaders/main.wesl",
            "import package::lib::light::{DEPTH, Tint, paint};
@fragment fn fs() -> @location(0) vec4f { return paint(Tint(vec3f(2.0, DEPTH, 0.0), 1.0)); }",
        ),
    ]);
    for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
        project.write(MANIFEST, format!("target = '{target}'"));
        builds(&project);
        assert_eq!(project.output_names(), ["main"]);
        Run::built(&project, "main")
            .draw("main", "fs")
            .expect(via, &[1.0, 0.25, 0.0, 1.0]);
    }
}

const KINDS: &str = "module kinds;
public static const float3 UP = float3(0, 1, 0), GREY = float3(0.5), DOWN = -UP;
public static const float TWICE = 2.0 * 0.25;
public static const int STEPS[2] = { 3, 4 };
public struct Pair { public float a; public int b[2]; };
static float counter = 5.0;
[vk::constant_id(3)] public const int N = 4;
public float next() { counter += 1.0; return counter * N; }
public void split(Pair pair, out float a, inout int b) { a = pair.a; b += pair.b[1]; }
public float over(float x, float y = 1.0) { return x + y; }
public float over(int x) { return -float(x); }
public float unused(float x, vector<float, 2> y) { return 7.0; }
public float second_row(float2x3 m) { return m[1][0]; }
public T same<T>(T x) { return x; }
public interface Shape { float area(); }
public float area_of(Shape shape) { return shape.area(); }
public float first(StructuredBuffer<float> all) { return all[0]; }
float internal_one() { return 1.0; }";

#[test]
fn functions_structs_constants_and_first_values_cross_to_glsl() {
    let body = "v[0] = GREY.x + TWICE - 2.0 * UP.y + STEPS[1]; v[1] = next(); v[2] = next();
float a; int b = 1; split(Pair(2.0, int[2](5, 6)), a, b); v[3] = a; v[4] = b;
v[5] = over(1.0, 2.0); v[6] = over(3); v[7] = unused(0.0, vec2(0));
v[8] = second_row(mat2x3(1, 2, 3, 4, 5, 6)); v[9] = N + internal_one(); v[10] = DOWN.y;";
    let main = comp("#include <package/kinds.h>", body);
    let project = importing(&[("main.comp", &main), ("kinds.slang", KINDS)]);
    computes_everywhere(
        &project,
        &[3.0, 24.0, 28.0, 2.0, 7.0, 3.0, -3.0, 7.0, 4.0, 5.0, -1.0],
    );
}

#[test]
fn what_cannot_cross_is_refused_with_its_cause() {
    let project = importing(&[("main.wesl", ""), ("kinds.slang", KINDS)]);
    for (name, cause) in [
        ("same", "generic"),
        ("area_of", "interface"),
        ("first", "buffer"),
    ] {
        project.write(
            "main.wesl",
            wgsl(
                &format!("import package::kinds::{name};"),
                &format!("v[0] = {name}(1.0);"),
            ),
        );
        project.build().fails(&[&format!("`{name}`"), cause]);
    }
}

#[test]
fn a_librarys_resources_come_along_and_give_way() {
    let library = "struct Sun { float power; };
ConstantBuffer<Sun> sun; Texture2D<float4> idle;
groupshared float held;
float shine(float x) { held = x; GroupMemoryBarrierWithGroupSync(); return held * sun.power; }";
    let main = wgsl(
        "import package::sky::{shine, sun};",
        "v[0] = shine(2.0); v[1] = sun.power;",
    );
    let project = importing(&[("main.wesl", &main), ("sky.slang", library)]);
    builds(&project);
    assert_eq!(bindings(&project), [("v".into(), 0), ("sun".into(), 1)]);
    Run::built(&project, "main")
        .uniform("sun", 3.0)
        .expect(Via::Vulkan, &[6.0, 3.0]);
}

#[test]
fn imports_includes_and_parts_are_tracked() {
    let files = [
        (
            "main.comp",
            &*comp(
                "#include <package/lib/sum.h>",
                "v[0] = sum(); v[1] = of_part();",
            ),
        ),
        (
            "lib/sum.slang",
            "module sum;\nimport my_base;\n__include part;\n#include \"k.h\"\npublic float sum() { return base() + K + D; }",
        ),
        (
            "lib/part.slang",
            "implementing sum;\npublic float of_part() { return 1.0; }",
        ),
        ("inc/my-base.slang", "float base() { return 10.0; }"),
        ("inc/k.h", "#define K 100.0"),
    ];
    let project = with_manifest("include-dirs = ['inc']\ndefines = { D = true }", &files);
    computes(&project, &[111.0, 1.0]);
    assert_eq!(project.rebuild(), (0, 0));
    let edits = [
        (
            "inc/my-base.slang",
            "float base() { return 20.0; }",
            [121.0, 1.0],
        ),
        ("inc/k.h", "#define K 200.0", [221.0, 1.0]),
        (
            "lib/part.slang",
            "implementing sum;\npublic float of_part() { return 2.0; }",
            [221.0, 2.0],
        ),
        // A nearer file hides the one that was read.
        (
            "lib/my-base.slang",
            "float base() { return 30.0; }",
            [231.0, 2.0],
        ),
    ];
    for (path, text, expected) in edits {
        project.write(path, text);
        computes(&project, &expected);
        assert_eq!(project.work(), (1, 1), "{path}");
    }
}

#[test]
fn shaders_are_discovered_and_libraries_wait_for_a_user() {
    let project = Project::new(&[
        (
            "shaders/fx/main.slang",
            &shader("import lib.two;", "v[0] = two();"),
        ),
        ("shaders/lib/two.slang", "float two() { return 2.0; }"),
        ("shaders/lib/broken.slang", "float three() { return oops; }"),
    ]);
    assert_eq!(project.rebuild(), (1, 1));
    Run::built(&project, "fx_main").expect(Via::Vulkan, &[2.0]);

    project.write(
        "shaders/b.comp",
        comp("float two();", "v[0] = two() + 1.0;"),
    );
    project.build().ok();
    Run::built(&project, "b").expect(Via::Vulkan, &[3.0]);
}

#[test]
fn errors_point_at_the_users_line() {
    let main = comp("#include <package/a.h>", "v[0] = a();");
    let files = [
        ("main.comp", &*main),
        ("a.slang", "import b;\nfloat a() { return oops; }"),
        ("b.slang", ""),
    ];
    let project = importing(&files);
    project
        .build()
        .fails(&["--> a.slang:2:20", "oops", "float a()"]);
    project.write("b.slang", "\n\nfloat b() { return nope; }");
    project.build().fails(&["--> b.slang:3", "nope"]);
    project.write("a.slang", "#include \"gone.h\"");
    project.build().fails(&["--> a.slang:1", "gone.h"]);
}

#[test]
fn debug_information_names_no_folder_of_the_machine() {
    let files = [
        (
            "main.comp",
            &*comp("#include <package/a.h>", "v[0] = a(v[1]);"),
        ),
        ("a.slang", "import b;\nfloat a(float x) { return b(x); }"),
        ("b.slang", "float b(float x) { return x + 2.0; }"),
    ];
    let project = with_manifest("debug-info = true", &files);
    project.build().ok();
    assert!(
        project
            .output("main")
            .windows(8)
            .any(|it| it == b"b.slang\0")
    );
    project.assert_as_if_clean();
}

#[test]
fn a_slang_file_does_not_give_way_to_another_languages() {
    let one = "#version 450\nfloat one() { return 1.0; }";
    let project = Project::new(&[
        (
            "shaders/a.vert",
            "#version 450\nvoid main() { gl_Position = vec4(0.0); }",
        ),
        (
            "shaders/a.frag.slang",
            "[shader(\"fragment\")] float4 paint() : SV_Target { return 1.0; }",
        ),
        ("shaders/b.hlsl", &shader("", "v[0] = 2.0;")),
        ("shaders/lib.slang", "float one() { return 2.0; }"),
    ]);
    project.write(
        "shaders/b.hlsl.spv",
        tools::glslang(&comp("", "v[0] = 1.0;"), "comp", &[]),
    );
    project.write(
        "shaders/lib.spv",
        tools::glslang(&comp("", "v[0] = 1.0;"), "comp", &[]),
    );
    project.write(
        "shaders/c.comp",
        comp("#include <package/lib.h>", "v[0] = one();"),
    );
    project.write(MANIFEST, "exclude = ['lib.spv']");
    project.build().ok();
    assert_eq!(project.output_names(), ["a", "b", "c"]);
    let stages = |name: &str| {
        project.report()["outputs"][name]["entry_points"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(stages("a"), 2);
    Run::built(&project, "b").expect(Via::Vulkan, &[2.0]);
    Run::built(&project, "c").expect(Via::Vulkan, &[2.0]);

    project.write("shaders/lib.glsl", one);
    project
        .build()
        .fails(&["two files are the module", "lib.glsl", "lib.slang"]);
    project.write("shaders/c.comp", comp("float one();", "v[0] = one();"));
    project
        .build()
        .fails(&["more than one definition", "lib.glsl", "lib.slang"]);

    project.write(MANIFEST, "link.a.inputs = ['a.*']");
    project.build().ok();
    assert_eq!(stages("a"), 2);
}

#[test]
fn a_missing_slangc_is_an_error_and_removes_no_output() {
    let project = Project::new(&[
        ("shaders/a.slang", &shader("", "v[0] = 2.0;")),
        ("shaders/b.wesl", &wgsl("", "")),
        ("shaders/lib.slang", "float one() { return 1.0; }"),
    ]);
    let build = || {
        let mut command = project.build_command();
        command.env_remove("SLANGC").env_remove("VULKAN_SDK");
        tools::run(command.env("PATH", project.path("none")))
    };
    project.build().ok();
    build().fails(&["cannot find slangc", "Vulkan SDK"]);
    assert_eq!(project.output_names(), ["a", "b"]);

    // A library needs its compiler only when something needs the library.
    project.remove("shaders/a.slang");
    build().ok();
    for declaration in ["import package::lib::one;", "fn one() -> f32;"] {
        project.write("shaders/b.wesl", wgsl(declaration, "v[0] = one();"));
        build().fails(&["cannot find slangc"]);
    }
}

const COUNTER: &str = "static float counter = 5.0;
namespace inner { static float steps = 0.0; }
struct Tally { static float total = 1.0; };
ConstantBuffer<float4> gain;
float bump() { counter += gain.x; inner::steps++; Tally.total *= 2.0; return counter + inner::steps + Tally.total; }";

#[test]
fn a_module_that_comes_by_two_ways_has_its_globals_once() {
    let body = "v[0] = bump(); v[1] = far(); v[2] = bump();";
    let headers = "#include <package/far.h>\n#include <package/counter.h>";
    let imports = "import package::{counter::bump, far::far};";
    for main in [
        ("main.comp", &*comp(headers, body)),
        ("main.wesl", &*wgsl(imports, body)),
    ] {
        let project = importing(&[
            main,
            ("counter.slang", COUNTER),
            (
                "near.slang",
                "import counter;\nfloat near() { return bump(); }",
            ),
            // Its own resource comes first, so slangc gives `gain` another number here.
            (
                "far.slang",
                "ConstantBuffer<float4> own;\nimport near;\nfloat far() { return near() + own.x; }",
            ),
        ]);
        for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
            set_target(&project, target);
            builds(&project);
            assert_eq!(bindings(&project).len(), 3);
            let run = Run::built(&project, "main")
                .uniform("gain", 10.0)
                .uniform("own", 100.0);
            run.expect(via, &[18.0, 131.0, 46.0]);
        }
    }
}

#[test]
fn a_constant_that_comes_by_two_ways_is_specialized_by_one_id() {
    let main = comp(
        "#include <package/far.h>\n#include <package/base.h>",
        "v[0] = base(); v[1] = far();",
    );
    let project = importing(&[
        ("main.comp", &main),
        (
            "base.slang",
            "[SpecializationConstant] const float A = 1.0;\nfloat base() { return A; }",
        ),
        (
            "far.slang",
            "[SpecializationConstant] const float B = 2.0;\nimport base;\nfloat far() { return B + base(); }",
        ),
    ]);
    set_target(&project, "wgpu");
    builds(&project);
    let report = project.report();
    let constants = report["outputs"]["main"]["spec_constants"]
        .as_array()
        .unwrap();
    let ids = Vec::from_iter(
        constants
            .iter()
            .filter(|it| it["name"] == "A")
            .map(|it| it["id"].as_u64().unwrap() as u32),
    );
    assert_eq!(ids.len(), 1);
    Run::built(&project, "main")
        .specialize(ids[0], 10.0)
        .expect(Via::Wgpu, &[10.0, 12.0]);
}

#[test]
fn a_variable_named_as_a_slots_keyword_is_shared_too() {
    let main = comp(
        "#include <package/far.h>\n#include <package/base.h>",
        "v[0] = next(); v[1] = far();",
    );
    let project = importing(&[
        ("main.comp", &main),
        (
            "base.slang",
            "static float binding = 0.0;\nfloat next() { return ++binding; }",
        ),
        ("far.slang", "import base;\nfloat far() { return next(); }"),
    ]);
    computes(&project, &[1.0, 2.0]);
}

#[test]
fn a_static_is_one_variable_wherever_it_is_declared() {
    for (far, base) in [
        ("", "float next() { static float n = 0.0; return ++n; }"),
        (
            "",
            "float next() { static float m = 0.0, n = 0.0; m += 2.0; return m - ++n; }",
        ),
        (
            "",
            "static float step = 1 < 2 ? 1.0 : 2.0, n = 0.0;\nfloat next() { return n += step; }",
        ),
        (
            "",
            "namespace a { static float n = 7.0; }\nnamespace b { static float n = 0.0; }\nfloat next() { a::n++; return ++b::n; }",
        ),
        (
            "static float n = 2.0; float own() { return n++; }",
            "module base;\nstatic float n = 0.0;\npublic float next() { return ++n; }",
        ),
    ] {
        let project = importing(&[
            (
                "main.comp",
                &comp(
                    "#include <package/far.h>\n#include <package/base.h>",
                    "v[0] = far(); v[1] = next();",
                ),
            ),
            (
                "far.slang",
                &format!("import base;\n{far}\nfloat far() {{ return next(); }}"),
            ),
            ("base.slang", base),
        ]);
        computes(&project, &[1.0, 2.0]);
    }
}

#[test]
fn a_static_of_a_generic_is_refused_if_two_copies_are_reached() {
    let main = comp(
        "#include <package/far.h>\n#include <package/base.h>",
        "v[0] = far(); v[1] = far();",
    );
    let project = importing(&[
        ("main.comp", &main),
        ("far.slang", "import base;\nfloat far() { return next(); }"),
        (
            "base.slang",
            "struct S<T> { static float n = 0.0; };\nfloat next() { return ++S<int>.n; }",
        ),
    ]);
    computes(&project, &[1.0, 2.0]);
    project.edit("main.comp", "v[1] = far()", "v[1] = next()");
    project
        .build()
        .fails(&["would each have a copy of `n`", "--> base.slang:"]);
}

#[test]
fn an_imported_modules_resources_share_a_set_however_slangc_numbers_them() {
    let user = |own: &str, value: &str| {
        shader(
            &format!("{own}\nimport lib.scene;"),
            &format!("v[0] = {value};"),
        )
    };
    let project = Project::new(&[
        (MANIFEST, "[bindings]\nsets = 'shared'"),
        (
            "shaders/lib/scene.slang",
            "ConstantBuffer<float4> sun; StructuredBuffer<float> heights;",
        ),
        ("shaders/a.slang", &user("", "sun.x + heights[0]")),
        (
            "shaders/b.slang",
            &user("ConstantBuffer<float4> own;", "own.x + sun.x"),
        ),
        (
            "shaders/c.slang",
            &user("ConstantBuffer<float4> own;", "own.x + heights[0]"),
        ),
    ]);
    project.build().ok();
    let report = project.report();
    let slot = |output: &str, name: &str| {
        let bindings = report["outputs"][output]["bindings"].as_array().unwrap();
        let found = bindings.iter().find(|it| it["name"] == name).unwrap();
        (
            found["set"].as_u64().unwrap(),
            found["binding"].as_u64().unwrap(),
        )
    };
    assert_eq!(slot("a", "sun"), slot("b", "sun"));
    assert_eq!(slot("a", "heights"), slot("c", "heights"));
    assert_ne!(slot("a", "sun"), slot("a", "heights"));
    assert_ne!(slot("b", "sun").0, slot("b", "own").0);
}
