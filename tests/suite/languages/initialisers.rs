//! The global initialisers of libraries.

use super::builds;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::{shorthand, tools};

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

#[test]
fn a_headers_run_once_and_those_of_libraries_before_the_shaders() {
    let header = "float count = 0.0; float next(); float ticket = next();";
    let main = comp(
        "#include \"h.h\"\nfloat own = next(); float get();",
        "v[0] = ticket; v[1] = get(); v[2] = own; v[3] = count;",
    );
    let library = lib(
        "#include \"h.h\"\nfloat next() { return count += 1.0; }\nfloat first = next(); float get() { return first; }",
    );
    computes_everywhere(
        &project(&[
            ("main.comp", &main),
            ("lib.glsl", &library),
            ("h.h", header),
        ]),
        &[1.0, 2.0, 3.0, 3.0],
    );
}

#[test]
fn a_library_may_start_from_a_global_of_the_shader() {
    let main = comp(
        "float gain = gl_NumWorkGroups.x > 1 ? sin(gl_NumWorkGroups.y) : 3.0; float get_gain() { return gain; } float get();",
        "v[0] = get();",
    );
    let library =
        lib("float get_gain(); float scaled = get_gain() * 2.0; float get() { return scaled; }");
    computes_everywhere(
        &project(&[("main.comp", &main), ("lib.glsl", &library)]),
        &[6.0],
    );
}

#[test]
fn one_that_writes_a_buffer_runs_if_the_buffer_is_reached() {
    let library = lib(
        "layout(binding = 0) buffer Results { float v[16]; };\nfloat unread = v[1] += 4.0; float one() { return 1.0; }",
    );
    computes(
        &project(&[
            ("main.comp", &comp("float one();", "v[0] = one();")),
            ("lib.glsl", &library),
        ]),
        &[1.0, 4.0],
    );
}

#[test]
fn those_of_a_wgsl_shader_run_for_another_files_entry_point() {
    let other = "override base = 2.0; var<private> start = base * 3.0;
fn get_start() -> f32 { return start; }
@compute @workgroup_size(1) fn other() {}";
    let project = project(&[
        (
            "main.wgsl",
            &wgsl("fn get_start() -> f32;", "v[0] = get_start();"),
        ),
        ("other.wgsl", other),
    ]);
    project.build().ok();
    Run::built(&project, "main")
        .entry("main")
        .expect(Via::Vulkan, &[6.0]);
}

/// A library with the global `counter`, as compilers write one that is `static`.
fn with_static(entry: &str) -> Project {
    let bump = "var %counter Private %f32; export fn %bump %f32; %old = OpLoad %f32 %counter
        %new = OpFAdd %f32 %old %f_1; OpStore %counter %new; OpReturnValue %new; end";
    let project = project(&[
        (
            "main.comp",
            &comp("float bump();", "bump(); v[0] = bump();"),
        ),
        ("lib.spv", ""),
    ]);
    project.write("lib.spv", shorthand::module(&format!("{bump}; {entry}")));
    project
}

#[test]
fn another_compilers_are_taken_from_the_start_of_its_entry_point() {
    let project = with_static(
        "compute %other; OpStore %counter %f_5; OpStore %counter %f_20; %x = call %bump; put 0 %x; end",
    );
    builds(&project);
    for (entry, expected) in [("main", 7.0), ("other", 21.0)] {
        Run::built(&project, "main")
            .entry(entry)
            .expect(Via::Vulkan, &[expected]);
    }
}

#[test]
fn a_first_value_that_cannot_be_found_is_an_error() {
    let late = with_static("compute %other; put 0 %f_1; OpStore %counter %f_5; end");
    late.build()
        .fails(&["`counter`", "lib.spv", "no first value"]);
    let bare = as_slang(with_static("OpSource GLSL 77"));
    bare.build().fails(&["`counter`", "with an entry point"]);
}

/// Gives the library Slang's number among the source languages, which Debian's assembler does not know.
fn as_slang(project: Project) -> Project {
    let mut words = tools::words(&project.read("lib.spv"));
    let at = words.windows(2).position(|it| it == [2, 77]).unwrap();
    words[at] = 11;
    project.write("lib.spv", tools::bytes(&words));
    project
}

#[test]
fn a_lost_first_value_does_no_harm_only_if_it_is_surely_overwritten() {
    let reset =
        "OpSource GLSL 77; export fn %reset %f32; OpStore %counter %f_5; OpReturnValue %f_5; end";
    let project = as_slang(with_static(reset));
    let shader = |body| comp("float bump(); float reset();", body);
    project.write("main.comp", shader("reset(); v[0] = bump();"));
    computes(&project, &[6.0]);
    project.write(
        "main.comp",
        shader("if (v[1] > 0.0) reset(); v[0] = bump();"),
    );
    project.build().fails(&["`counter`", "with an entry point"]);
}
