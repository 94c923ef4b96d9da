//! Libraries in dependencies.

use spirv_link_tests::cargo::{self, App, commit, package, product_by_path};
use spirv_link_tests::project::{Project, copy_tree};
use spirv_link_tests::samples::{glsl, scale};
use spirv_link_tests::tools;

use super::cargo::assert_reruns_once;
use super::{MANIFEST, assert_computes};

/// Writes the crates `noise-shaders` and its dependency `hash-shaders` below `crates`.
///
/// With `product`, which is how they depend on it, they have `links` keys and call `export()`.
pub(super) fn add_crates(project: &Project, product: Option<&str>) {
    let hash = "[dependencies]\nhash-shaders = { path = '../hash-shaders', version = '0.1' }\n";
    for (name, dependencies) in [("hash-shaders", ""), ("noise-shaders", hash)] {
        let mut manifest = package(name);
        if let Some(product) = product {
            let script = "fn main() { spirv_link_build::export(); }";
            project.write(format!("crates/{name}/build.rs"), script);
            manifest += &format!(
                "links = '{name}'\n[build-dependencies]\nspirv-link-build = {{ {product} }}\n"
            );
        }
        project.write(format!("crates/{name}/Cargo.toml"), manifest + dependencies);
        project.write(format!("crates/{name}/src/lib.rs"), "");
    }
    let hash = "link.hash = { inputs = ['*.glsl'], create-library = true }";
    let noise = "include-dirs = ['include']\ndefines = { OCTAVES = 3.0 }
        link.simplex = { inputs = ['simplex.glsl'], uses = ['hash-shaders::hash'], create-library = true }";
    let simplex = "#version 450\nfloat hash(float x);\nfloat simplex() { return hash(OCTAVES); }";
    for (path, text) in [
        ("hash-shaders/spirv-link.toml", hash),
        (
            "hash-shaders/shaders/hash.glsl",
            "#version 450\nfloat hash(float x) { return 10.0 * x; }",
        ),
        ("noise-shaders/spirv-link.toml", noise),
        ("noise-shaders/shaders/simplex.glsl", simplex),
        (
            "noise-shaders/shaders/include/noise.h",
            "float simplex();\nconst float BIAS = 1.0;\n",
        ),
    ] {
        project.write(format!("crates/{path}"), text);
    }
}

/// Writes a `main` that computes 31 with the crate that it knows as `name`.
pub(super) fn add_user(project: &Project, name: &str) {
    let table = format!("link.main = {{ inputs = ['main.comp'], uses = ['{name}::simplex'] }}");
    project.write(MANIFEST, table + "\ndefines = { OCTAVES = 9.0 }");
    project.write(
        "shaders/main.comp",
        glsl("#include <noise.h>", "simplex() + BIAS"),
    );
}

const BY_PATH: &str = "noise-shaders = { path = 'crates/noise-shaders' }";

#[test]
fn a_path_dependency_is_found_without_a_lock_file() {
    let manifest = format!("{}[workspace]\n[dependencies]\n{BY_PATH}", package("app"));
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", "")]);
    add_crates(&project, None);
    add_user(&project, "noise-shaders");
    assert_eq!(project.rebuild(), (3, 1));
    assert_eq!(project.output_names(), ["main"]);
    assert_computes(&project.output("main"), 31.0);
    assert!(!project.path("Cargo.lock").exists());
    project.assert_as_if_clean();

    project.edit("crates/hash-shaders/shaders/hash.glsl", "10.0", "oops");
    project
        .build()
        .fails(&["<hash-shaders>/shaders/hash.glsl:2"]);
    project.edit(MANIFEST, "::simplex", "::simplx");
    project
        .build()
        .fails(&["spirv-link.toml:1:47", "mean `simplex`"]);
    project.edit(MANIFEST, "noise-shaders", "noise-shader");
    project
        .build()
        .fails(&["spirv-link.toml:1:47", "mean `noise-shaders`"]);
}

#[cfg(unix)]
#[test]
fn cargo_is_not_started_unless_a_crate_is_used() {
    let project = Project::new(&[
        ("Cargo.toml", &package("app")),
        ("shaders/a.wgsl", &scale("1.0")),
    ]);
    project.write_script("cargo", "touch started; echo 'no such luck' >&2; exit 1");
    let build = || tools::run(project.build_command().env("CARGO", project.path("cargo")));
    build().ok();
    assert!(!project.path("started").exists());
    add_user(&project, "noise-shaders");
    build().fails(&["no such luck", "cargo fetch", "export()"]);
}

#[test]
fn metadata_follows_a_renamed_optional_git_dependency_and_its_updates() {
    let remote = Project::new(&[("crates/Cargo.toml", "[workspace]\nmembers = ['*-shaders']")]);
    add_crates(&remote, None);
    let url = commit(&remote.path("crates"));
    let dependency =
        format!("noise = {{ package = 'noise-shaders', git = '{url}', optional = true }}");
    let app = App::new("by-metadata", &product_by_path(), &dependency);
    add_user(&app, "noise");
    assert_computes(&app.embedded(&["--features", "noise"]), 31.0);
    let again = app
        .cargo(&["build", "--frozen", "--features", "noise"])
        .ok()
        .stderr;
    assert!(!again.contains("Compiling"), "{again}");

    remote.edit("crates/hash-shaders/shaders/hash.glsl", "10.0", "20.0");
    commit(&remote.path("crates"));
    app.cargo(&["update", "noise-shaders"]).ok();
    assert_computes(&app.embedded(&["--features", "noise"]), 61.0);
    app.cargo(&["build"])
        .exits(101, &["cannot find the crate `noise`", "these features"]);
}

#[test]
fn metadata_finds_vendored_crates() {
    let remote = Project::new(&[(
        "crates/Cargo.toml",
        "[workspace]\nmembers = ['noise-shaders']",
    )]);
    add_crates(&remote, None);
    std::fs::rename(
        remote.path("crates/hash-shaders"),
        remote.path("crates/hash"),
    )
    .unwrap();
    remote.edit(
        "crates/noise-shaders/Cargo.toml",
        "../hash-shaders",
        "../hash",
    );
    let url = commit(&remote.path("crates"));
    let manifest = format!(
        "{}[dependencies]\nnoise-shaders.git = '{url}'",
        package("app")
    );
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", "")]);
    add_user(&project, "noise-shaders");
    let mut vendor = cargo::command(&project.dir(), &["vendor"]);
    let config = tools::run(vendor.env("CARGO_HOME", remote.beside("home")))
        .ok()
        .stdout;
    project.write(".cargo/config.toml", config);
    drop(remote);
    tools::run(
        project
            .build_command()
            .env("CARGO_HOME", project.beside("empty")),
    )
    .ok();
    assert_computes(&project.output("main"), 31.0);
}

#[test]
fn a_manifest_outside_the_package_has_the_packages_dependencies() {
    let app = App::new("elsewhere", &product_by_path(), BY_PATH);
    add_crates(&app, None);
    add_user(&app, "noise-shaders");
    std::fs::rename(app.path(MANIFEST), app.beside(MANIFEST)).unwrap();
    std::fs::rename(app.path("shaders"), app.beside("shaders")).unwrap();
    app.edit(
        "build.rs",
        "build()",
        r#"Builder::new().manifest("..").build()"#,
    );
    assert_reruns_once(&app, 31.0);
}

#[test]
fn links_needs_no_metadata_and_follows_edits_and_moves() {
    let product = product_by_path() + ", default-features = false";
    let app = App::new("by-links", &product, BY_PATH);
    add_crates(&app, Some(&product));
    add_user(&app, "noise_shaders");
    assert_reruns_once(&app, 31.0);
    app.edit("crates/hash-shaders/shaders/hash.glsl", "10.0", "20.0");
    assert_reruns_once(&app, 61.0);
    app.edit("crates/noise-shaders/shaders/include/noise.h", "1.0", "2.0");
    assert_reruns_once(&app, 62.0);

    // The copy shares the target folder, which remembers where the original's crates are.
    let copy = Project::copy_of(&app.dir());
    copy.edit("crates/noise-shaders/spirv-link.toml", "3.0", "4.0");
    let ran = tools::run(&mut cargo::command(&copy.dir(), &["run"]));
    assert_computes(&ran.ok().stdout, 82.0);

    copy.edit(
        "crates/hash-shaders/Cargo.toml",
        "links = 'hash-shaders'",
        "",
    );
    copy.edit("crates/hash-shaders/build.rs", "fn", "pub fn");
    let mut alone = cargo::command(&copy.dir(), &["build", "-p", "hash-shaders"]);
    tools::run(&mut alone).exits(101, &["needs a `links` key"]);
}

#[test]
fn a_renamed_crate_has_only_its_new_name() {
    let renamed = "legacy = { package = 'noise-shaders', path = 'crates/noise-shaders' }";
    let manifest = format!(
        "{}[workspace]\nexclude = ['new']\n[dependencies]\n{renamed}\n",
        package("app")
    );
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", "")]);
    add_crates(&project, None);
    add_user(&project, "noise-shaders");
    project
        .build()
        .fails(&["cannot find the crate `noise-shaders`", "write `legacy`"]);

    project.write("Cargo.toml", manifest + "noise-shaders = { path = 'new' }");
    project.write(
        "new/Cargo.toml",
        package("noise-shaders").replace("0.1.0", "2.0.0"),
    );
    project.write("new/src/lib.rs", "");
    project.write(
        "new/shaders/simplex.glsl",
        "#version 450\nfloat simplex() { return 2.0; }",
    );
    project.remove(MANIFEST);
    project.write(
        "shaders/main.comp",
        glsl("#include <noise_shaders/simplex.h>", "simplex()"),
    );
    project.build().ok();
    assert_computes(&project.output("main"), 2.0);
    add_user(&project, "legacy");
    project.build().ok();
    assert_computes(&project.output("main"), 31.0);
}

#[test]
fn a_crate_with_links_is_found_under_the_name_that_the_workspace_gives_it() {
    let product = product_by_path() + ", default-features = false";
    let dependencies = "legacy.workspace = true
        [workspace.dependencies]
        legacy = { package = 'noise-shaders', path = 'crates/noise-shaders' }";
    let app = App::new("renamed-links", &product, dependencies);
    add_crates(&app, Some(&product));
    add_user(&app, "legacy");
    assert_computes(&app.embedded(&[]), 31.0);
    add_user(&app, "noise-shaders");
    app.cargo(&["build"]).exits(101, &["write `legacy`"]);
}

#[test]
fn cargo_is_asked_again_only_when_its_files_change() {
    let manifest = format!("{}[workspace]\n[dependencies]\n{BY_PATH}", package("app"));
    let project = Project::new(&[("Cargo.toml", &manifest), ("src/lib.rs", "")]);
    add_crates(&project, None);
    add_user(&project, "noise-shaders");
    project.build().ok();
    let without_cargo = || {
        tools::run(
            project
                .build_command()
                .env("CARGO", project.path("missing")),
        )
    };
    project.edit("shaders/main.comp", "+ BIAS", "- BIAS");
    without_cargo().ok();
    assert_computes(&project.output("main"), 29.0);

    copy_tree(&project.path("crates"), &project.path("fork"));
    project.edit("fork/hash-shaders/shaders/hash.glsl", "10.0", "20.0");
    project.edit(
        "crates/noise-shaders/Cargo.toml",
        "../hash-shaders",
        "../../fork/hash-shaders",
    );
    without_cargo().fails(&["hash-shaders"]);
    project.build().ok();
    assert_computes(&project.output("main"), 59.0);
}
