//! A wrong manifest is refused at its line and column, with what was probably meant.

use spirv_link_tests::project::Project;

use super::{MANIFEST, three_shaders};

/// Each case is a manifest, and what its error holds.
#[track_caller]
fn assert_refused(cases: &[(&str, &[&str])]) {
    let project = three_shaders();
    for (manifest, words) in cases {
        project.write(MANIFEST, manifest);
        project.build().fails(words);
        assert!(!project.out_dir().join("report.json").exists());
    }
}

#[test]
fn unknown_keys_get_a_suggestion() {
    assert_refused(&[
        (
            "\n  tagret = 'wgpu'",
            &["spirv-link.toml:2:3", "`tagret`", "mean `target`"],
        ),
        ("include_dirs = []", &["toml:1:1", "mean `include-dirs`"]),
        (
            "[link.a]\ninput = ['a.wgsl']",
            &["toml:2:1", "`[link.a]`", "mean `inputs`"],
        ),
        (
            "[link.a]\ninputs = [{ paht = 'a.wgsl' }]",
            &["toml:2:13", "mean `path`"],
        ),
        (
            "[link.a]\ninputs = ['c.wgsl']\nroot = '.'",
            &["toml:3:1", "above the first table"],
        ),
        (
            "[bindings]\non-colision = 'shift'",
            &["toml:2:1", "mean `on-collision`"],
        ),
        (
            "[bindings.pin]\nx = { set = 0, bindng = 1 }",
            &["toml:2:16", "mean `binding`"],
        ),
        (
            "[compiler.x]\nextension = ['x']",
            &["toml:2:1", "mean `extensions`"],
        ),
        ("[generate]\nwgup = true", &["toml:2:1", "mean `wgpu`"]),
        (
            "[generate.layout]\nx = { filterng = true }",
            &["toml:2:7", "mean `filtering`"],
        ),
    ]);
}

#[test]
fn wrong_values_are_refused() {
    assert_refused(&[
        ("target = 'vulkan12'", &["toml:1:10", "mean `vulkan1.2`"]),
        ("debug-info = 'yes'", &["toml:1:14", "true, false or"]),
        (
            "bindings.on-collision = 'next_free'",
            &["toml:1:25", "mean `next-free`"],
        ),
        (
            "bindings.pin.x = { set = -1, binding = 0 }",
            &["toml:1:26", "whole number"],
        ),
        (
            "bindings.pin.x = { set = 0 }",
            &["toml:1:18", "`set` and `binding`"],
        ),
        (
            "defines = { 'A B' = 1 }",
            &["toml:1:13", "not an identifier"],
        ),
        ("defines = { A = \"1\\n#error\" }", &["more than one line"]),
        ("defines = { A = [1] }", &["toml:1:17", "not an array"]),
        ("[link.a]\ninputs = 'a.wgsl'", &["toml:2:10", "an array"]),
        ("[link.a]\ninputs = []", &["toml:1:7", "no `inputs`"]),
        (
            "[link]\ninputs = ['a.wgsl']",
            &["toml:2:1", "[link.terrain]"],
        ),
        (
            "[link.'../a']\ninputs = ['c.wgsl']",
            &["toml:1:7", "name of an output"],
        ),
        (
            "[link.a]\ninputs = [{ path = 'c.wgsl', stage = 'fargment' }]",
            &["mean `fragment`"],
        ),
        (
            "[link.a]\ninputs = [\"lib\\nested.wgsl\"]",
            &["control character", "write `/`"],
        ),
        (
            "[compiler.x]\nextensions = ['x']\ncommand = []",
            &["toml:1:11"],
        ),
        ("root = 'shaders\n", &["toml:1:", "invalid TOML"]),
        ("root =\u{a0}'shaders'", &["toml:1:7", "U+00A0"]),
        ("root = “shaders”", &["toml:1:8", "U+201C"]),
    ]);
}

#[test]
fn paths_that_match_nothing_get_a_suggestion() {
    assert_refused(&[
        (
            "[link.a]\ninputs = ['lib/scael.wgsl']",
            &["toml:2:11", "mean `lib/scale.wgsl`"],
        ),
        (
            "[link.a]\ninputs = ['shaders/lib/scale.wgsl']",
            &["`root`", "mean `lib/scale.wgsl`"],
        ),
        (
            "[link.a]\ninputs = ['c.wgsl', 'libs/*.wgsl']",
            &["toml:2:21", "mean `lib/*.wgsl`"],
        ),
        (
            "[link.a]\ninputs = ['lib/**/*.glsl']",
            &["mean `lib/**/*.wgsl`"],
        ),
        ("[link.a]\ninputs = ['lib']", &["is a folder", "lib/**/*"]),
        (
            "[link.a]\ninputs = ['a**.wgsl']",
            &["toml:2:11", "invalid pattern"],
        ),
        (
            "[link.a]\ninputs = ['../spirv-link.toml']",
            &["no compiler", "[compiler.*]"],
        ),
        ("root = 'shader'", &["toml:1:8", "mean `shaders`"]),
        ("include-dirs = ['libs']", &["toml:1:17", "mean `lib`"]),
    ]);
}

#[test]
fn wrong_uses_are_refused() {
    let library = |name: &str, uses: &str| {
        format!("[link.{name}]\ninputs = ['lib/scale.wgsl']\ncreate-library = true\n{uses}\n")
    };
    let user = |uses: &str| format!("[link.a]\ninputs = ['a.wgsl']\nuses = ['{uses}']\n");
    let variants = "variants = { low = {}, high = {} }";
    assert_refused(&[
        (
            &(user("mtah") + &library("math", "")),
            &["toml:3:9", "mean `math`"],
        ),
        (
            &(user("c") + "[link.c]\ninputs = ['c.wgsl']"),
            &["toml:3:9", "create-library"],
        ),
        (
            &(user("math") + &library("math", variants)),
            &["must name one", "math_high, math_low"],
        ),
        (
            &library("x", "uses = ['x']"),
            &["toml:4:9", "cycle: `x` uses `x`"],
        ),
        (
            &(library("x", "uses = ['y']") + &library("y", "uses = ['x']")),
            &["toml:8:9", "cycle: `x` uses `y` uses `x`"],
        ),
        (
            &(library("x", variants) + &library("x_low", "")),
            &["both write `x_low.spv`"],
        ),
        (
            &user("noise::simplex"),
            &["toml:3:9", "cannot find the crate `noise`"],
        ),
    ]);
}

#[test]
fn all_faults_are_reported_at_once() {
    assert_refused(&[
        (
            "tagret = 1\n[link.a]\ninput = []\n[link.b]\nusess = []",
            &[":1:1", ":3:1", ":5:1"],
        ),
        (
            "[link.a]\ninputs = ['x.wgsl']\n[link.b]\ninputs = ['y.wgsl']",
            &[":2:11", ":4:11"],
        ),
    ]);
}

#[test]
fn a_manifest_saved_on_windows_is_read() {
    let project = three_shaders();
    let text = "[link.a]\r\ninputs = ['a.wgsl', '.\\lib\\scale.wgsl']\r\n";
    project.write(MANIFEST, format!("\u{feff}{text}"));
    assert_eq!(project.rebuild(), (2, 1));

    let marked = format!("\u{feff}{text}");
    let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes);
    let latin1 = [b"# caf\xe9\r\n", text.as_bytes()].concat();
    for saved in [Vec::from_iter(utf16), latin1] {
        project.write(MANIFEST, saved);
        assert_eq!(project.rebuild(), (0, 0));
        assert_eq!(project.output_names(), ["a"]);
    }
    project.write(MANIFEST, b"\ncaf\xe9 = 1\n");
    project.build().fails(&["toml:2:", "caf\u{fffd}"]);
}

#[test]
fn a_missing_root_or_manifest_is_named() {
    let project = Project::new(&[]);
    project
        .build()
        .fails(&["no folder `shaders`", "set `root`"]);
    let ran = project.run(&["build", "--manifest", "other.toml"]);
    ran.fails(&["cannot read other.toml"]);
}
