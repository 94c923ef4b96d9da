//! What `[link.*]` tables mean.

use serde_json::json;
use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools::{self, assert_valid, disassemble};

use super::{MANIFEST, assert_computes, three_shaders};

#[test]
fn the_manuals_first_manifest_builds() {
    let manual = include_str!("../../../docs/manifest.md");
    let manifest = manual
        .split("```")
        .nth(1)
        .unwrap()
        .strip_prefix("toml")
        .unwrap();
    let vertex = "#version 450\nlayout(binding = 7) uniform Camera { vec4 eye; } camera;
        void main() { gl_Position = camera.eye; }";
    let fragment = "#version 450\n#include \"light.h\"\nlayout(location = 0) out vec4 color;
        void main() { color = vec4(light() * TAPS); }";
    let project = Project::new(&[
        (MANIFEST, manifest),
        ("shaders/terrain.vert", vertex),
        ("shaders/terrain.frag", fragment),
        ("shaders/include/light.h", "float light();"),
        (
            "shaders/lib/light.glsl",
            "#version 450\nfloat light() { return MAX_LIGHTS; }",
        ),
    ]);
    project.build().ok();
    assert_eq!(
        project.output_names(),
        ["lighting", "terrain_high", "terrain_low"]
    );
    assert_eq!(slots(&project, "terrain_low"), json!({ "camera": [0, 0] }));
    assert_valid(&project.output("terrain_high"), "vulkan1.2");
}

#[test]
fn defines_and_variants_reach_a_tables_own_inputs_only() {
    let manifest = "defines = { K = 2.0, BASE = 100.0 }
        [link.math]
        inputs = ['scale.wgsl']
        create-library = true
        [link.main]
        inputs = ['main.wgsl']
        uses = ['math']
        defines = { K = 5.0, BASE = 200.0 }
        variants = { plain = {}, high = { K = 7.0 } }";
    let declarations = format!("{SCALE} const K = 0.0; const BASE = 0.0;");
    let project = Project::new(&[
        (MANIFEST, manifest),
        ("shaders/main.wgsl", &wgsl(&declarations, "BASE + scale(K)")),
        ("shaders/scale.wgsl", &(scale("K") + "const K = 0.0;")),
    ]);
    assert_eq!(project.rebuild(), (3, 3));
    assert_eq!(project.output_names(), ["main_high", "main_plain", "math"]);
    assert_computes(&project.output("main_plain"), 210.0);
    assert_computes(&project.output("main_high"), 214.0);
}

#[test]
fn a_library_reached_twice_is_linked_once() {
    let manifest = "[link]
        base = { inputs = ['scale.wgsl'], create-library = true }
        left = { inputs = ['left.wgsl'], uses = ['base'], create-library = true }
        right = { inputs = ['right.wgsl', 'scale.wgsl'], defines = { X = 1 }, create-library = true }
        main = { inputs = ['main.wgsl'], uses = ['left', 'right', 'base'] }";
    let side = |name: &str, x: &str| format!("{SCALE} fn {name}() -> f32 {{ return scale({x}); }}");
    let imports = format!("{SCALE} fn left() -> f32; fn right() -> f32;");
    let project = Project::new(&[
        (MANIFEST, manifest),
        (
            "shaders/main.wgsl",
            &wgsl(&imports, "left() + right() + scale(4.0)"),
        ),
        ("shaders/left.wgsl", &side("left", "1.0")),
        ("shaders/right.wgsl", &side("right", "2.0")),
        ("shaders/scale.wgsl", &scale("10.0")),
    ]);
    project.build().ok();
    assert_computes(&project.output("main"), 70.0);
}

#[test]
fn each_library_keeps_its_own_helper() {
    let manifest = "[link]
        left = { inputs = ['left/*'], create-library = true }
        right = { inputs = ['right/*'], create-library = true }
        main = { inputs = ['main.wgsl'], uses = ['left', 'right'] }";
    let side = |name: &str| format!("{SCALE} fn {name}() -> f32 {{ return scale(1.0); }}");
    let project = Project::new(&[
        (MANIFEST, manifest),
        (
            "shaders/main.wgsl",
            &wgsl("fn left() -> f32; fn right() -> f32;", "left() + right()"),
        ),
        ("shaders/left/api.wgsl", &side("left")),
        ("shaders/left/scale.wgsl", &scale("10.0")),
        ("shaders/right/api.wgsl", &side("right")),
        ("shaders/right/scale.wgsl", &scale("3.0")),
    ]);
    project.build().ok();
    assert_computes(&project.output("main"), 13.0);
}

#[test]
fn a_library_is_compiled_for_each_users_target() {
    let project = three_shaders();
    let manifest = "target = 'vulkan1.3'
        [link]
        math = { inputs = ['lib/*.wgsl'], create-library = true }
        new = { inputs = ['a.wgsl'], uses = ['math'] }
        old = { inputs = ['b.wgsl'], uses = ['math'], target = 'vulkan1.0' }";
    project.write(MANIFEST, manifest);
    assert_eq!(project.rebuild(), (4, 3));
    assert_valid(&project.output("new"), "vulkan1.3");
    assert_valid(&project.output("old"), "vulkan1.0");
    assert_computes(&project.output("old"), 20.0);
}

#[test]
fn names_stay_in_libraries_and_with_debug_info() {
    let project = three_shaders();
    let manifest = "[link]
        math = { inputs = ['lib/*.wgsl'], create-library = true }
        plain = { inputs = ['a.wgsl'], uses = ['math'] }
        debug = { inputs = ['a.wgsl'], uses = ['math'], debug-info = true }";
    project.write(MANIFEST, manifest);
    project.build().ok();
    let has_names = |name| disassemble(&project.output(name)).contains("OpName");
    assert_eq!(
        ["math", "plain", "debug"].map(has_names),
        [true, false, true]
    );
}

/// `main` calls into two libraries whose uniforms collide with its own buffer and each other.
fn colliding(manifest: &str) -> Project {
    let library = |name: &str| {
        format!(
            "@group(0) @binding(0) var<uniform> {name}: f32; fn get_{name}() -> f32 {{ return {name}; }}"
        )
    };
    let main = wgsl(
        "fn get_fog() -> f32; fn get_sun() -> f32;",
        "get_sun() + get_fog()",
    );
    Project::new(&[
        (MANIFEST, manifest),
        ("shaders/main.wgsl", &main),
        ("shaders/alone.wgsl", &wgsl("", "1.0")),
        ("shaders/lib/sun.wgsl", &library("sun")),
        ("shaders/lib/deep/fog.wgsl", &library("fog")),
        ("shaders/lib/notes.txt", "no shader"),
    ])
}

fn slots(project: &Project, output: &str) -> serde_json::Value {
    let report = project.report();
    let bindings = report["outputs"][output]["bindings"]
        .as_array()
        .unwrap()
        .iter();
    let slots = bindings.map(|it| {
        (
            it["name"].as_str().unwrap().into(),
            json!([it["set"], it["binding"]]),
        )
    });
    serde_json::Map::from_iter(slots).into()
}

#[test]
fn a_globs_matches_are_sorted_and_reported_from_the_root() {
    for pattern in ["lib/**/*", "lib/{sun,deep/fog}.wgsl", "./l?b/**/*.wgsl"] {
        let project = colliding(&format!("link.main.inputs = ['main.wgsl', '{pattern}']"));
        project.build().ok();
        let expected = json!({ "results": [0, 0], "fog": [0, 1], "sun": [0, 2] });
        assert_eq!(slots(&project, "main"), expected);
        let report = project.report();
        let fog = &report["outputs"]["main"]["bindings"][1];
        assert_eq!(fog["source"], "lib/deep/fog.wgsl");
        assert_eq!(fog["declared"], json!({ "set": 0, "binding": 0 }));
        assert_eq!(report["version"], 1);
    }
}

#[test]
fn a_tables_pins_and_policy_win_over_the_projects() {
    let project = colliding(
        "[bindings]
        on-collision = 'error'
        pin = { sun = { set = 1, binding = 5 }, results = { set = 0, binding = 3 } }
        [link.alone]
        inputs = ['alone.wgsl']
        [link.main]
        inputs = ['main.wgsl', 'lib/**/*']
        bindings = { on-collision = 'next-free', pin.results = { set = 0, binding = 0 } }",
    );
    project.build().ok();
    assert_eq!(slots(&project, "alone"), json!({ "results": [0, 3] }));
    let expected = json!({ "results": [0, 0], "fog": [0, 1], "sun": [1, 5] });
    assert_eq!(slots(&project, "main"), expected);

    project.edit(MANIFEST, "on-collision = 'next-free', ", "");
    project
        .build()
        .fails(&["results", "fog", "in output `main`"]);
}

#[test]
fn a_pin_that_names_nothing_is_an_error() {
    let tables = "link.main.inputs = ['main.wgsl', 'lib/**/*']\nlink.alone.inputs = ['alone.wgsl']";
    let project = colliding(&format!(
        "{tables}\nbindings.pin.snu = {{ set = 1, binding = 0 }}"
    ));
    for _cached in [false, true] {
        project.build().fails(&[
            "toml:3:14",
            "`snu` names nothing in any output",
            "mean `sun`",
        ]);
    }
    project.edit(MANIFEST, "bindings.pin.snu", "link.alone.bindings.pin.sun");
    project
        .build()
        .fails(&["toml:3:25", "`sun` names nothing in `alone`"]);
}

#[test]
fn one_run_reports_every_failing_file_and_keeps_earlier_outputs() {
    let project = three_shaders();
    let manifest = "[link]
        a = { inputs = ['a.wgsl', 'lib/*'], variants = { x = {}, y = { Y = 1 } } }
        b.inputs = ['b.wgsl', 'lib/*']
        c.inputs = ['c.wgsl']
        d.inputs = ['d.wgsl']";
    project.write(MANIFEST, manifest);
    project.write("shaders/d.wgsl", wgsl("", "4.0"));
    project.build().ok();
    let before = (outputs_in(&project.out_dir()), project.report());

    project.edit("shaders/a.wgsl", "1.0", "oops");
    project.edit("shaders/b.wgsl", "scale", "scael");
    project.edit("shaders/c.wgsl", "3.0", "3.0 +");
    project.edit("shaders/d.wgsl", "4.0", "5.0");
    let places = [
        "shaders/a.wgsl:3",
        "shaders/b.wgsl:1",
        "in output `b`",
        "shaders/c.wgsl:3",
    ];
    let said = project.build().fails(&places).stderr;
    assert_eq!(
        said.lines()
            .filter(|line| line.starts_with("error"))
            .count(),
        3,
        "{said}"
    );
    assert!(before == (outputs_in(&project.out_dir()), project.report()));
}

#[test]
fn outputs_that_no_longer_exist_are_removed_and_no_other_file_is() {
    let project = three_shaders();
    project.build().ok();
    let foreign = project.out_dir().join("mine.spv");
    project.write(&foreign, "not the build's");
    project.remove("shaders/b.wgsl");
    assert_eq!(project.rebuild(), (0, 0));
    assert_eq!(project.read(&foreign), b"not the build's");
    std::fs::remove_file(foreign).unwrap();
    assert_eq!(project.output_names(), ["a", "c"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let project = Project::new(&[(MANIFEST, "root = '.'\nlink.sky.inputs = ['sky.spv']")]);
    let module = tools::glslang(&glsl("", "1.0"), "comp", &[]);
    project.write("sky.spv", &module);
    let ran = project.run(&["build", "--out-dir", "."]);
    ran.fails(&["sky.spv is also an output"]);
    assert_eq!(project.read("sky.spv"), module);
    assert_eq!(project.rebuild(), (0, 1));
}

#[test]
fn a_compile_error_names_the_permutations_and_variants_that_have_it() {
    let faulty = "#if TAPS > 5\nfloat weight = undeclared;\n#endif";
    let wesl = "@if(HALF) const weight = undeclared;\n@compute @workgroup_size(1) fn main() {}";
    let project = Project::new(&[
        ("shaders/blur.comp", &glsl(faulty, "1.0")),
        (
            "shaders/user.comp",
            &glsl("#include <package/lib.h>", "1.0"),
        ),
        ("shaders/lib.glsl", &format!("#version 450\n{faulty}")),
        ("shaders/half.wesl", wesl),
    ]);
    for (table, named) in [
        (
            "inputs = ['blur.comp']\npermutations = { TAPS = [3, 9] }",
            "in output `a_9`",
        ),
        (
            "inputs = ['blur.comp']\nvariants = { low = { TAPS = 3 }, high = { TAPS = 9 } }",
            "in output `a_high`",
        ),
        (
            "inputs = ['user.comp']\npermutations = { TAPS = [3, 7, 9] }",
            "in outputs `a_7`, `a_9`",
        ),
        (
            "inputs = ['half.wesl']\npermutations = { HALF = [false, true] }",
            "in output `a_1`",
        ),
    ] {
        project.write(MANIFEST, format!("[link.a]\n{table}"));
        project.build().fails(&["undeclared", named]);
    }
}

#[test]
fn a_new_value_of_a_define_compiles_only_the_files_that_can_see_it() {
    let project = Project::new(&[
        ("shaders/direct.comp", &glsl("", "GAIN")),
        (
            "shaders/indirect.comp",
            &glsl("#define JOIN(a, b) a##b", "JOIN(GA, IN)"),
        ),
        ("shaders/main.comp", &glsl("#include \"gain.h\"", "gain")),
        ("shaders/gain.h", "const float gain = GA\\\nIN;"),
        ("shaders/other.comp", &glsl("", "OTHER")),
    ]);
    for (gain, compiled) in [(1.0, 4), (2.0, 3)] {
        project.write(
            MANIFEST,
            format!("defines = {{ GAIN = {gain:?}, OTHER = 7.0 }}"),
        );
        assert_eq!(project.rebuild().0, compiled);
        for name in ["direct", "indirect", "main"] {
            assert_computes(&project.output(name), gain);
        }
    }
    project.write("shaders/indirect.comp", glsl("", "ALIAS"));
    for gain in [3.0, 4.0] {
        project.write(
            MANIFEST,
            format!("defines = {{ GAIN = {gain:?}, ALIAS = 'GAIN', OTHER = 7.0 }}"),
        );
        project.build().ok();
        assert_computes(&project.output("indirect"), gain);
    }
}
