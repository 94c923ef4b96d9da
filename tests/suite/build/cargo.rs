//! Real Cargo reruns the build script just when it must.

use spirv_link_tests::cargo::{self, App, product_by_path};
use spirv_link_tests::project::outputs_in;
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes};

#[track_caller]
pub(super) fn assert_reruns_once(app: &App, value: f32) {
    assert_eq!([app.reruns(), app.reruns()], [true, false]);
    assert_computes(&app.embedded(&[]), value);
}

#[track_caller]
fn assert_other_files_do_not_matter(app: &App) {
    app.write("README.md", "Hello");
    app.write("assets/new.txt", "Hello");
    app.edit("src/main.rs", "fn main", "// Edited.\nfn main");
    assert!(!app.reruns());
}

#[test]
fn discovery_notices_new_and_removed_shaders_and_a_new_manifest() {
    let app = App::new("discovering", &product_by_path(), "");
    app.write("shaders/main.wgsl", wgsl(SCALE, "scale(1.0)"));
    app.write("shaders/lib/scale.wgsl", scale("K") + "const K = 2.0;");
    assert_reruns_once(&app, 2.0);
    assert_other_files_do_not_matter(&app);

    app.edit("shaders/lib/scale.wgsl", "2.0", "3.0");
    assert_reruns_once(&app, 3.0);
    let names = || Vec::from_iter(outputs_in(&app.cargo_out_dir()).into_keys());
    app.write("shaders/new/odd\nname.wgsl", wgsl("", "1.0"));
    assert_reruns_once(&app, 3.0);
    assert_eq!(names(), ["main.spv", "new_odd_name.spv", "shaders.rs"]);
    app.remove("shaders/new/odd\nname.wgsl");
    assert_reruns_once(&app, 3.0);
    assert_eq!(names(), ["main.spv", "shaders.rs"]);

    app.write(MANIFEST, "defines = { K = 4.0 }");
    assert_reruns_once(&app, 4.0);
    app.edit(MANIFEST, "4.0", "5.0");
    assert_reruns_once(&app, 5.0);
    app.remove(MANIFEST);
    assert_reruns_once(&app, 3.0);
}

#[test]
fn listed_inputs_and_their_headers_are_watched_one_by_one() {
    let app = App::new("listing", &product_by_path(), "");
    let manifest = "root = '.'\ninclude-dirs = ['near', 'far']\nlink.main.inputs = ['main.comp']";
    app.write(MANIFEST, manifest);
    app.write("main.comp", glsl("#include \"sub/k.h\"", "K"));
    app.write("near/.keep", "");
    app.write("far/sub/k.h", "const float K = 1.0;\n");
    assert_reruns_once(&app, 1.0);
    app.write("near/unrelated.h", "");
    app.write("unlisted.comp", "");
    assert_other_files_do_not_matter(&app);

    app.edit("far/sub/k.h", "1.0", "2.0");
    assert_reruns_once(&app, 2.0);
    app.write("near/sub/k.h", "const float K = 3.0;\n");
    assert_reruns_once(&app, 3.0);
    app.remove("near/sub/k.h");
    assert_reruns_once(&app, 2.0);
}

#[cfg(unix)]
#[test]
fn a_header_that_cannot_be_found_makes_the_script_run_in_every_build() {
    let app = App::new("unseen", &product_by_path(), "");
    let command = "['sh', '-c', 'glslc -Ihidden $0 -o $1', '{input}', '{output}']";
    app.write(
        MANIFEST,
        format!("[compiler.x]\nextensions = ['comp']\ncommand = {command}"),
    );
    app.write("shaders/main.comp", glsl("#include \"k.h\"", "K"));
    for value in [1.0, 2.0] {
        app.write("hidden/k.h", format!("#define K {value:?}"));
        assert!(app.reruns());
        super::assert_computes(&app.read(app.cargo_out_dir().join("main.spv")), value);
    }
}

#[test]
fn a_folder_that_holds_the_target_folder_is_not_watched_whole() {
    let app = App::new("beside-target", &product_by_path(), "");
    app.write(MANIFEST, "root = '.'");
    app.write("target/CACHEDIR.TAG", "");
    app.write("main.wgsl", wgsl(SCALE, "scale(1.0)"));
    app.write("lib/scale.wgsl", scale("2.0"));
    assert_reruns_once(&app, 2.0);
    app.cargo(&["build"])
        .exits(0, &["will not notice new files"]);
    app.write("target/debug/new", "");
    assert_other_files_do_not_matter(&app);
    app.edit("main.wgsl", "1.0", "3.0");
    assert_reruns_once(&app, 6.0);
    app.write("lib/new.wgsl", "");
    assert_reruns_once(&app, 6.0);
}

#[test]
fn inputs_that_the_script_generates_do_not_rerun_it() {
    let app = App::new("generating", &product_by_path(), "");
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");
        let manifest = format!("root = {root:?}\ninclude-dirs = [{out:?}]");
        std::fs::write(format!("{out}/spirv-link.toml"), manifest).unwrap();
        std::fs::write(format!("{out}/k.h"), "const float K = 3.0;").unwrap();
        spirv_link_build::Builder::new().manifest(out).build();
    }"#;
    app.write("build.rs", script);
    app.write("shaders/main.comp", glsl("#include <k.h>", "K"));
    assert_reruns_once(&app, 3.0);
    app.edit("shaders/main.comp", "= K", "= 2.0 * K");
    assert_reruns_once(&app, 6.0);
}

#[test]
fn the_scripts_own_panic_hook_survives_a_build() {
    let app = App::new("hooked", &product_by_path(), "");
    let script = r#"fn main() {
        std::panic::set_hook(Box::new(|_| println!("cargo::warning=the script's own hook")));
        spirv_link_build::Builder::new().target(spirv_link_build::Target::Wgpu).build();
        std::panic::catch_unwind(|| panic!()).unwrap_err();
    }"#;
    app.write("build.rs", script);
    app.write("shaders/main.wgsl", wgsl("", "1.0"));
    let said = app.cargo(&["build"]).exits(0, &[]).stderr;
    assert_eq!(said.matches("the script's own hook").count(), 1, "{said}");
}

#[test]
fn errors_and_the_log_reach_the_user_through_cargo() {
    let app = App::new("failing", &product_by_path(), "");
    app.write(
        "shaders/main.wgsl",
        wgsl("fn scael(x: f32) -> f32;", "scael(1.0)"),
    );
    app.write("shaders/scale.wgsl", scale("2.0"));
    let lines = [
        "error: failing@0.1.0: unresolved import `scael",
        "error: failing@0.1.0:  --> shaders/main.wgsl:1:4",
        "error: failing@0.1.0: 1 | fn scael(x: f32) -> f32;",
        "error: failing@0.1.0:   |    ^^^^^",
        "error: failing@0.1.0:   = help: ",
    ];
    for _again in 0..2 {
        let said = app.cargo(&["build"]).exits(101, &lines).stderr;
        assert!(
            !said.contains("panicked") && !said.contains("cargo::"),
            "{said}"
        );
    }
    app.edit("shaders/main.wgsl", "scael", "scale");
    let mut build = cargo::command(&app.dir(), &["build"]);
    let ran = tools::run(build.env("SPIRV_LINK_LOG", "1"));
    ran.exits(
        0,
        &["warning: failing@0.1.0: spirv-link: link main: first build"],
    );
}

#[cfg(unix)]
#[test]
fn compilers_run_within_cargos_job_count() {
    use super::drivers::{add_counting_compiler, most_at_once};

    let app = App::new("parallel", &product_by_path(), "");
    for jobs in [3, 1] {
        add_counting_compiler(&app, jobs);
        app.write("counts", "");
        app.cargo(&["build", "-j", &jobs.to_string()]).ok();
        assert_eq!(most_at_once(&app), jobs);
    }
}
