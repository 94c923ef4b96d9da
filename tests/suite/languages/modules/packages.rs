//! Packages as they are published: `[packages]`, `wesl.toml`, and files that never say `public`.

use spirv_link_tests::cargo::package;
use spirv_link_tests::project::Project;

use crate::languages::{MANIFEST, comp, computes, wgsl};

const TWO: &str = "fn two() -> f32 { return 2.0; }";

/// A project whose shader stores the result of `function`, which it imports by that path.
fn calling(function: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.write(
        "shaders/main.wesl",
        wgsl("", &format!("v[0] = {function}();")),
    );
    project
}

/// Writes a crate in the folder of its name, or the project's own, with path dependencies.
fn add_crate(project: &Project, name: &str, dependencies: &[&str]) {
    let (folder, up) = if name == "app" {
        (".", ".")
    } else {
        (name, "..")
    };
    let line = |it: &&str| format!("{it} = {{ path = '{up}/{it}' }}\n");
    let lines = String::from_iter(dependencies.iter().map(line));
    let manifest = format!("{}[dependencies]\n{lines}", package(name));
    project.write(format!("{folder}/Cargo.toml"), manifest);
    project.write(format!("{folder}/src/lib.rs"), "");
}

#[test]
fn the_root_comes_from_the_table_then_the_manifest_then_wesl_toml() {
    let project = calling(
        "tools::math::value",
        &[(MANIFEST, "packages.tools.path = 'tools'")],
    );
    for (at, root) in ["shaders", "of_wesl", "of_manifest", "of_table"]
        .iter()
        .enumerate()
    {
        let source = format!("fn value() -> f32 {{ return {at}.5; }}");
        project.write(format!("tools/{root}/math.wesl"), source);
    }
    computes(&project, &[0.5]);
    project.write(
        "tools/wesl.toml",
        "\u{FEFF}[package]\r\nroot = './of_wesl'\r\nnew-key = 1\r\n",
    );
    computes(&project, &[1.5]);
    project.write("tools/spirv-link.toml", "root = 'of_manifest'");
    computes(&project, &[2.5]);
    project.write(
        MANIFEST,
        "packages.tools = { path = 'tools', root = 'of_table' }",
    );
    computes(&project, &[3.5]);
    assert_eq!(project.rebuild(), (0, 0));
}

#[test]
fn the_projects_own_wesl_toml_gives_its_root_exclusions_and_dependencies() {
    let wesl_toml = "edition = '2026_pre'\nroot = 'gpu'\nexclude = ['**/test']\n\
        [dependencies]\nmine = { path = 'vendor' }\nunused = {}";
    let project = Project::new(&[
        ("wesl.toml", wesl_toml),
        ("gpu/main.wesl", &wgsl("", "v[0] = mine::math::two();")),
        ("gpu/test/broken.wesl", "@fragment fn main() { nothing(); }"),
        ("vendor/wesl.toml", "root = '.'\ndependencies = 'auto'"),
        ("vendor/math.wesl", TWO),
    ]);
    computes(&project, &[2.0]);
    project.write("wesl.toml", "root = 'elsewhere'");
    project
        .build()
        .fails(&["no folder `elsewhere`", "wesl.toml:1"]);
    project.write("wesl.toml", "root = 3");
    project
        .build()
        .fails(&["`root` takes a string", "wesl.toml:1"]);
}

#[test]
fn a_line_holds_for_indirect_dependencies_and_can_rename() {
    let lines =
        "[packages]\npbr = { crate = 'engine_pbr', root = 'src' }\nengine_render.root = 'src'";
    let project = calling(
        "pbr::light::shade",
        &[
            (MANIFEST, lines),
            (
                "engine_pbr/src/light.wesl",
                "fn shade() -> f32 { return engine_render::math::two() + engine_pbr::base::ONE + pbr::base::ONE; }",
            ),
            ("engine_pbr/src/base.wesl", "const ONE = 1.0;"),
            ("engine_render/src/math.wesl", TWO),
        ],
    );
    add_crate(&project, "engine_render", &[]);
    add_crate(&project, "engine_pbr", &["engine_render"]);
    add_crate(&project, "app", &["engine_pbr"]);
    computes(&project, &[4.0]);

    // A game depends on the engine's main crate alone.
    add_crate(&project, "engine", &["engine_pbr"]);
    add_crate(&project, "app", &["engine"]);
    let lock = &["generate-lockfile", "--offline"];
    spirv_link_tests::tools::run(&mut spirv_link_tests::cargo::command(&project.dir(), lock)).ok();
    computes(&project, &[4.0]);
}

#[test]
fn vendored_folders_import_each_other_and_the_project_imports_itself() {
    let lines = "[packages]\na.path = 'vendor/a'\nb.path = 'vendor/b'";
    let project = calling(
        "a::first::value",
        &[
            (MANIFEST, lines),
            (
                "vendor/a/shaders/first.wesl",
                "fn value() -> f32 { return b::second::two(); }",
            ),
            ("vendor/b/shaders/second.wesl", TWO),
            (
                "shaders/own.wesl",
                "private const HIDDEN = 1.0; public const OWN = 5.0; const MORE = 1.0;",
            ),
        ],
    );
    computes(&project, &[2.0]);
    add_crate(&project, "app", &[]);
    project.edit(
        "shaders/main.wesl",
        "value()",
        "value() + app::own::OWN + app::own::MORE",
    );
    computes(&project, &[8.0]);
}

#[test]
fn a_package_has_its_own_module_where_publishers_put_it() {
    for (root, file) in [
        ("src", "src/package.wesl"),
        ("src", "src/random.wesl"),
        ("src", "src/lib.wesl"),
        ("src/noise", "src/noise.wesl"),
    ] {
        let line = format!("packages.random = {{ path = 'vendor', root = '{root}' }}");
        let project = calling(
            "random::two",
            &[(MANIFEST, &line), (&format!("vendor/{file}"), TWO)],
        );
        computes(&project, &[2.0]);
    }
}

#[test]
fn unmarked_items_are_offered_until_one_is_public() {
    let project = calling(
        "tools::all::two",
        &[
            (MANIFEST, "packages.tools.path = 'tools'"),
            (
                "tools/shaders/all.wesl",
                "@publish import package::math::two;",
            ),
            (
                "tools/shaders/math.wesl",
                &format!("{TWO} // public fn\nprivate fn own() -> f32 {{ return 1.0; }}"),
            ),
        ],
    );
    computes(&project, &[2.0]);
    project.write(
        "shaders/main.wesl",
        wgsl("import tools::math::*;", "v[0] = two();"),
    );
    computes(&project, &[2.0]);
    project.write("shaders/main.wesl", wgsl("", "v[0] = tools::math::own();"));
    project.build().fails(&["private to its module"]);

    project.write("shaders/main.wesl", wgsl("", "v[0] = tools::math::two();"));
    project.write(
        "shaders/other.comp",
        comp("#include <tools/math.h>", "v[0] = two();"),
    );
    computes(&project, &[2.0]);
    project.write("tools/shaders/deep/new.wesl", "public const NEW = 1;");
    project
        .build()
        .fails(&["private to its package", "it is not `public`"]);
}

#[test]
fn a_package_below_the_root_makes_no_outputs() {
    let project = calling(
        "tools::math::two",
        &[
            (
                MANIFEST,
                "[packages]\ntools = { path = 'shaders/tools', root = '.' }",
            ),
            ("shaders/tools/math.wesl", TWO),
            ("shaders/tools/demo.wesl", "@fragment fn main() {}"),
            ("shaders/tools/broken.frag", "not GLSL"),
        ],
    );
    computes(&project, &[2.0]);
    assert_eq!(project.output_names(), ["main"]);
}

#[test]
fn errors_give_the_line_to_write() {
    let project = calling("tools::math::two", &[("tools/src/gpu/math.wesl", TWO)]);
    project.build().fails(&["`tools = { path = \"…\" }`"]);
    add_crate(&project, "tools", &[]);
    add_crate(&project, "app", &["tools"]);
    project.build().fails(&[
        "no module `tools::math`",
        "`tools = { root = \"src/gpu\" }`",
    ]);
    for (line, words) in [
        ("tools.path = 'tools'", "the key `root = \"src/gpu\"`"),
        ("tools.path = 'tool'", "did you mean `tools`?"),
        (
            "tools = { path = 'a', crate = 'b' }",
            "either `path` or `crate`",
        ),
        ("tools.rot = 'a'", "did you mean `root`?"),
        ("package.path = 'a'", "cannot name a package"),
    ] {
        project.write(MANIFEST, format!("[packages]\n{line}"));
        project.build().fails(&[words]);
    }
}

#[test]
fn a_fault_in_a_listed_package_is_not_taken_for_a_misspelt_path() {
    let project = calling(
        "tools::math::two",
        &[(MANIFEST, "packages.tools = { path = 'missing' }")],
    );
    let said = project.build().fails(&["no folder `missing`"]).stderr;
    assert!(!said.contains("package::tools"), "{said}");
}
