//! The global initialisers of libraries.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{MANIFEST, comp, computes, computes_everywhere, lib, project, wgsl};

const BASE: &str = "#version 450
float seed = 2.0;
float base = seed * 5.0;
float get_base() { return base; }
";
const DERIVED: &str = "#version 450
float get_base();
float derived = get_base() + 1.0;
float get_derived() { return derived; }
";

#[test]
fn they_run_in_dependency_order_whatever_the_order_of_inputs() {
    let declarations = "float get_derived();\nfloat own = get_derived() + 100.0;";
    let main = comp(declarations, "v[0] = own;");
    let mut files = [
        ("main.comp", &*main),
        ("derived.glsl", DERIVED),
        ("base.glsl", BASE),
    ];
    computes_everywhere(&project(&files), &[111.0]);
    files.reverse();
    computes(&project(&files), &[111.0]);
}

#[test]
fn they_run_once_and_for_each_entry_point() {
    let counter = lib("float count = 10.0; float next() { return count += 1.0; }");
    let second = "@compute @workgroup_size(1) fn second() { v[0] = next(); }";
    let main = wgsl(
        &format!("fn next() -> f32;\n{second}"),
        "next(); v[0] = next();",
    );
    let project = project(&[("main.wgsl", &main), ("lib.glsl", &counter)]);
    project.build().ok();
    for (entry, expected) in [("main", 12.0), ("second", 11.0)] {
        let run = Run::built(&project, "main").entry(entry);
        run.expect(Via::Vulkan, &[expected]);
    }
}

#[test]
fn only_those_that_are_reached_run() {
    let library = lib("layout(binding = 1) uniform Unused { float u; } unused;
float absent();
float unreached = unused.u + absent() + dFdx(1.0 + gl_FragCoord.x);
float table[3] = float[](1.0, 2.0, 3.0);
float chosen = table[0] > 0.0 && table[1] > 0.0 ? table[2] : 0.0;
float get() { return chosen; }
float other() { return unreached; }");
    let main = comp("float get();", "v[0] = get();");
    let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
    computes_everywhere(&project, &[3.0]);
    let report = project.report();
    let bindings = report["outputs"]["main"]["bindings"].as_array().unwrap();
    assert_eq!(bindings.len(), 1, "{bindings:?}");
}

#[test]
fn they_survive_a_partial_link() {
    let manifest = r#"root = "."
[link.derived]
inputs = ["derived.glsl"]
create-library = true
allow-partial-linkage = true
[link.main]
inputs = ["main.comp", "base.glsl"]
uses = ["derived"]
"#;
    let main = comp("float get_derived();", "v[0] = get_derived();");
    let files = [
        ("main.comp", &*main),
        ("derived.glsl", DERIVED),
        ("base.glsl", BASE),
    ];
    let project = Project::new(&files);
    project.write(MANIFEST, manifest);
    computes(&project, &[11.0]);
}

#[test]
fn a_cycle_is_an_error_that_names_the_variables() {
    let side = |own: &str, other: &str| {
        lib(&format!(
            "float get_{other}(); float {own} = get_{other}(); float get_{own}() {{ return {own}; }}"
        ))
    };
    let main = comp("float get_hen();", "v[0] = get_hen();");
    let (hen, egg) = (side("hen", "egg"), side("egg", "hen"));
    let project = project(&[("main.comp", &main), ("hen.glsl", &hen), ("egg.glsl", &egg)]);
    project.build().fails(&["cycle", "`hen`", "`egg`"]);
}
