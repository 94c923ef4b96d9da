//! Trees as engines have them: files to leave out, special shaders, and files that need a define.

use spirv_link_tests::project::outputs_in;
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes, three_shaders};

#[test]
fn exclude_leaves_files_out_of_discovery_and_patterns() {
    let project = three_shaders();
    project.write("shaders/old/deep/broken.wgsl", "fn (");
    project.write("shaders/lib/draft.wip.wgsl", "fn (");
    project.write(
        MANIFEST,
        "exclude = ['old/', '**/*.wip.*', '{b,absent}.wgsl']",
    );
    project.build().ok();
    assert_eq!(project.output_names(), ["a", "c"]);

    project.write(MANIFEST, "exclude = ['old', 'b.wgsl']\n[link.b]\ninputs = ['b.wgsl', '**/*.wgsl']\nexclude = ['[ac].wgsl', 'lib/*.wip.wgsl']");
    project.build().ok();
    assert_computes(&project.output("b"), 20.0);
    project.edit(MANIFEST, "'**/*.wgsl'", "'old/**/*'");
    project.build().fails(&[
        "`exclude` leaves nothing of `old/**/*`",
        "spirv-link.toml:3",
    ]);
    project.write(MANIFEST, "exclude = ['a[']");
    project
        .build()
        .fails(&["invalid pattern `a[`", "spirv-link.toml:1:12"]);
}

#[test]
fn one_special_shader_needs_one_table() {
    let project = three_shaders();
    project.write(
        "shaders/special.comp",
        glsl("float scale(float x);", "scale(TAPS)"),
    );
    let table = "[link.special]\ninputs = ['special.comp']\ntarget = 'vulkan1.0'\nvariants = { low = { TAPS = 4 }, high = { TAPS = 8 } }";
    project.write(MANIFEST, table);
    project.build().fails(&["unresolved import `scale"]);
    project.write(MANIFEST, format!("discover = true\n{table}"));
    project.build().ok();
    assert_eq!(
        project.output_names(),
        ["a", "b", "c", "special_high", "special_low"]
    );
    tools::assert_valid(&project.output("special_high"), "vulkan1.0");
    assert_computes(&project.output("special_high"), 80.0);
    assert_eq!(project.rebuild(), (0, 0));
    project.edit("shaders/lib/scale.wgsl", "10.0", "11.0");
    assert_eq!(project.rebuild(), (2, 4));
    project.assert_as_if_clean();
}

#[test]
fn beside_discovery_a_table_keeps_its_own_functions_and_shares_its_libraries() {
    let project = three_shaders();
    project.write("shaders/own/main.wgsl", wgsl(SCALE, "scale(1.0)"));
    project.write("shaders/own/scale.wgsl", scale("3.0"));
    project.write(MANIFEST, "discover = true\nlink.own.inputs = ['own/*']");
    project.build().ok();
    assert_computes(&project.output("own"), 3.0);
    assert_computes(&project.output("a"), 10.0);
    project.remove("shaders/lib/scale.wgsl");
    project.build().ok();
    assert_computes(&project.output("a"), 3.0);
    project.edit(MANIFEST, "link.own", "link.c");
    project
        .build()
        .fails(&["shaders/c.wgsl and a table would both be the output `c`"]);
}

#[test]
fn a_file_that_needs_a_define_hides_neither_errors_nor_outputs() {
    let project = three_shaders();
    project.write("shaders/b.comp", glsl("", "TAPS"));
    project.write("shaders/d.wgsl", wgsl("fn missing() -> f32;", "missing()"));
    project.write("shaders/e.wgsl", wgsl("fn broken() -> f32;", "broken()"));
    project.write("shaders/lib/broken.wgsl", "fn broken() -> f32 { return; }");
    let said = project
        .build()
        .fails(&[
            "b.comp:4",
            "`defines`",
            "unresolved import `missing",
            "lib/broken.wgsl:1",
        ])
        .stderr;
    assert!(!said.contains("import `broken"), "{said}");
    assert_eq!(
        Vec::from_iter(outputs_in(&project.out_dir()).into_keys()),
        ["a.spv", "c.spv"]
    );
    assert_computes(&project.output("a"), 10.0);
}
