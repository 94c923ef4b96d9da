//! The headers that GLSL includes.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;

use super::{assert_bindings, importing, with_manifest};
use crate::languages::{builds, comp, computes, computes_everywhere, lib};

fn header(project: &Project, path: &str) -> String {
    String::from_utf8(project.read(project.out_dir().join("include").join(path))).unwrap()
}

#[test]
fn constants_of_every_shape_keep_their_values() {
    let library = lib("struct Ramp { vec2 ends; int steps[2]; };
        const float A = 0.1, B[2] = float[](2.0, 3.0); const uint MASK = 0xFFFFFFFFu; const int LEAST = -2147483648;
        const highp mat2x3 M = mat2x3(1, 2, 3, 4, 5, 6); const bool ON = true; const float[] K = { 7.0, 8.0, 9.0 };
        const Ramp RAMP = Ramp(vec2(A, 11.0), int[](12, 13)); const double FINE = 0.25lf; const float _HIDDEN = 1.0;");
    let main = comp(
        "#include <package/k.h>\nfloat sized[RAMP.steps[0]];",
        "v[0] = A; v[1] = B[1]; v[2] = float(MASK >> 28); v[3] = float(LEAST / 1073741824); v[4] = M[1].y;
         v[5] = ON ? K[2] : 0.0; v[6] = RAMP.ends.y; v[7] = float(sized.length()); v[8] = float(FINE);",
    );
    let project = importing(&[("main.comp", &main), ("k.glsl", &library)]);
    computes(
        &project,
        &[0.1, 3.0, 15.0, -2.0, 5.0, 9.0, 11.0, 12.0, 0.25],
    );
    assert!(!builds(&project).contains("Float64"));
    assert!(!header(&project, "package/k.h").contains("_HIDDEN"));
}

#[test]
fn blocks_and_globals_are_the_library_s_own() {
    let library = lib("layout(binding = 0) uniform Params { float scale[2]; bool on; layout(row_major) mat2 turn; };
        layout(binding = 0, set = 0) uniform Named { vec4 tint; } named; layout(constant_id = 3) const int TAPS = 4;
        float total = named.tint.x + 1.0; shared float tile[2];
        void add() { total += scale[1]; tile[1] = float(TAPS); }");
    let main = comp(
        "#include <package/l.h>",
        "add(); total *= 2.0; add(); v[0] = total; v[1] = on ? turn[0].y : 0.0; v[2] = tile[1] + float(TAPS);",
    );
    let project = importing(&[
        ("main.comp", &main),
        (
            "l.glsl",
            &library.replace("binding = 0, set", "binding = 2, set"),
        ),
    ]);
    builds(&project);
    assert_bindings(&project, &[("Results", 0), ("Params", 1), ("named", 2)]);
    let params = Resource::Uniform((0..64).map(|it| it as f32).collect());
    let run = Run::built(&project, "main")
        .named("Params", params)
        .uniform("named", 5.0);
    run.expect(Via::Vulkan, &[24.0, 16.0, 8.0]);
}

#[test]
fn a_push_constant_block_is_imported() {
    let library = lib(
        "layout(push_constant) uniform Push { vec4 values; } push; float first() { return push.values.x; }",
    );
    let project = importing(&[
        (
            "main.comp",
            &comp(
                "#include <package/l.h>",
                "v[0] = first(); v[1] = push.values.z;",
            ),
        ),
        ("l.glsl", &library),
    ]);
    builds(&project);
    Run::built(&project, "main")
        .push_constants(&[1.0, 2.0, 3.0, 4.0])
        .expect(Via::Vulkan, &[1.0, 3.0]);
}

#[test]
fn two_modules_may_share_names_until_one_is_used() {
    let sea = lib(
        "struct Params { float swell; }; const float PI = 3.0; float noise(float x) { return x + 1.0; } float wave() { return noise(1.0); }",
    );
    let sky = lib(
        "struct Params { vec2 wind; }; const float PI = 3.0; float noise(float x) { return x * 10.0; } float cloud(Params p) { return noise(p.wind.y); }",
    );
    let both = "#include <package/sea.h>\n#include <package/sky.h>";
    let project = importing(&[
        ("main.comp", &comp(both, "v[0] = wave() + PI;")),
        ("sea.glsl", &sea),
        ("sky.glsl", &sky),
    ]);
    computes(&project, &[5.0]);

    project.write("main.comp", comp(both, "v[0] = noise(1.0);"));
    project.build().fails(&[
        "main.comp:5",
        "`noise` is ambiguous",
        "sea.glsl and sky.glsl",
    ]);
    project.write("main.comp", comp(both, "v[0] = cloud(Params(vec2(1.0)));"));
    project
        .build()
        .fails(&["main.comp:5", "both sea.glsl and sky.glsl have `Params`"]);

    let renamed = "#define noise swell\n#define Params Sea\n#include <package/sea.h>\n#undef noise\n#undef Params\n#include <package/sky.h>";
    project.write(
        "main.comp",
        comp(
            renamed,
            "v[0] = swell(Sea(2.0).swell); v[1] = noise(2.0); v[2] = cloud(Params(vec2(3.0)));",
        ),
    );
    computes_everywhere(&project, &[3.0, 20.0, 30.0]);
}

#[test]
fn the_file_s_own_declarations_win() {
    let library = lib(
        "const float K = 1.0; float f(float x) { return x + K; } float f(vec2 x) { return f(x.y); } float g() { return 5.0; }",
    );
    let own = "#include <package/l.h>\nconst float K = 20.0; float f(float x) { return x * K; } float g();";
    let project = importing(&[
        (
            "main.comp",
            &comp(own, "v[0] = f(2.0); v[1] = f(vec2(2.0)); v[2] = g();"),
        ),
        ("l.glsl", &library),
    ]);
    computes(&project, &[40.0, 3.0, 5.0]);
}

#[test]
fn a_struct_of_a_real_header_or_a_third_module_is_one_type() {
    let files = |main: &str| {
        importing(&[
            ("main.comp", &comp(main, "v[0] = power(lamp(Unit(2.0)));")),
            (
                "types.h",
                "#pragma once\nstruct Lamp { float power; bool on; };",
            ),
            ("unit.glsl", "struct Unit { float value; };"),
            (
                "make.glsl",
                &lib(
                    "#include \"types.h\"\n#include <package/unit.h>\n#include <package/make.h>\nLamp lamp(Unit u) { return Lamp(u.value, true); }",
                ),
            ),
            (
                "use.glsl",
                &lib("#include \"types.h\"\nfloat power(Lamp lamp) { return lamp.power * 3.0; }"),
            ),
        ])
    };
    let modules =
        "#include <package/make.h>\n#include \"package/use.h\"\n#include <package/unit.h>";
    for main in [
        modules.into(),
        format!("#include \"types.h\"\n{modules}"),
        format!("{modules}\n#include \"types.h\""),
    ] {
        computes(&files(&main), &[6.0]);
    }
}

#[test]
fn a_real_file_wins_and_a_written_header_is_none() {
    let main = comp("#include <package/l.h>", "v[0] = f();");
    let project = with_manifest(
        "include-dirs = ['inc']",
        &[
            ("main.comp", &main),
            ("l.glsl", &lib("float f() { return 1.0; }")),
            ("inc/keep", ""),
        ],
    );
    computes(&project, &[1.0]);
    project.write("inc/package/l.h", header(&project, "package/l.h"));
    computes(&project, &[1.0]);
    project.write("inc/package/l.h", "float f() { return 2.0; }");
    computes(&project, &[2.0]);
    assert!(!project.out_dir().join("include/package/l.h").exists());
}

#[test]
fn the_written_header_compiles_and_says_what_is_left_out() {
    let library = "alias Level = f32; struct Hit { input: f32 } struct Log { lines: array<u32> } const BIG = 0xFFFFFFFF; const HUGE = 1e300;
        @group(0) @binding(0) var<storage> log: Log; @group(0) @binding(1) var map: texture_storage_2d<rgba16float, write>;
        override gain = 2.0; fn sample(x: f32) {} fn bump(x: ptr<private, f32>) {} fn trace(hit: Hit, out: ptr<function, vec3u>) -> bool { return true; } fn _helper() {}";
    let project = importing(&[
        (
            "main.comp",
            &comp("#include <package/lib/l.h>", "v[0] = float(BIG >> 30);"),
        ),
        ("lib/l.wgsl", library),
    ]);
    computes(&project, &[3.0]);
    let text = header(&project, "package/lib/l.h");
    for part in [
        "bool trace(const Hit hit, inout uvec3 out_);",
        "float input_;",
        "`Level` is left out",
        "GLSL reserves the name `sample`",
        "`HUGE` is left out",
        "`bump` is left out",
        "rgba16f",
    ] {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
    assert!(!text.contains("_helper"));
    spirv_link_tests::tools::glslang(
        &format!(
            "#version 450\n{}\nvoid main() {{}}",
            text.replace("#pragma once", "")
        ),
        "comp",
        &["-V"],
    );

    project.edit("main.comp", "BIG >> 30", "HUGE");
    project.edit("lib/l.wgsl", "const BIG", "const NEW");
    project
        .build()
        .fails(&["main.comp:4", "`HUGE` of lib/l.wgsl is left out"]);
    assert!(header(&project, "package/lib/l.h").contains("NEW"));
}

#[test]
fn a_library_calls_back_into_its_user_before_any_other_module() {
    let march = lib(
        "bool inside(float at); float steps() { float n = 0.0; while (!inside(n)) n += 1.0; return n; }",
    );
    let other = lib("bool inside(float at) { return true; } float one() { return 1.0; }");
    let main = comp(
        "#include <package/march.h>\n#include <package/other.h>\nbool inside(float at) { return at > 2.5; }",
        "v[0] = steps() + one();",
    );
    let project = importing(&[
        ("main.comp", &main),
        ("march.glsl", &march),
        ("other.glsl", &other),
    ]);
    computes(&project, &[4.0]);
    project.write("spirv-link.toml", "root = '.'");
    computes(&project, &[4.0]);
}

#[test]
fn an_imported_file_adds_no_entry_point_and_no_export() {
    let shader = lib("float gain = 3.0; float f() { return gain; } void main() {}");
    let project = importing(&[
        (
            "main.comp",
            &comp("#include <package/other.h>", "v[0] = f();"),
        ),
        ("other.comp.glsl", &shader),
        (
            "wrap.glsl",
            &lib("#include <package/other.h>\nfloat g() { return f(); }"),
        ),
    ]);
    computes(&project, &[3.0]);
    project.write(
        "spirv-link.toml",
        "root = '.'\nlink.main = { inputs = ['wrap.glsl'], create-library = true }",
    );
    project.build().ok();
    let output = &project.report()["outputs"]["main"];
    assert_eq!(
        Vec::from_iter(
            output["exports"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| &it["name"])
        ),
        ["g"]
    );
    assert_eq!(output["entry_points"].as_array().unwrap().len(), 0);
}
