//! Overloads for structs that have the same members.

use spirv_link_tests::project::Project;

use super::{MANIFEST, comp, computes, configured, lib, project};

const SHAPES: &str = "struct Ball { float size; }; struct Cube { float size; };\n";
const OF_BALL: &str = "float volume(Ball it) { return 4.0 * it.size; }";
const OF_CUBE: &str = "float volume(Cube it) { return 8.0 * it.size; }";

fn asking_for_a_cube(own: &str) -> String {
    comp(
        &format!("{SHAPES}{own} float volume(Cube it);"),
        "v[0] = volume(Cube(1.0));",
    )
}

#[test]
fn a_files_own_overload_never_stands_in_nor_does_a_copy_of_it() {
    let main = asking_for_a_cube(OF_BALL);
    project(&[("main.comp", &main)])
        .build()
        .fails(&["unresolved import `volume(Cube)"]);
    let copy = lib(&format!("{SHAPES}{OF_BALL}"));
    project(&[("main.comp", &main), ("lib.glsl", &copy)])
        .build()
        .fails(&["unresolved import `volume(Cube)"]);
}

#[test]
fn another_files_sole_candidate_matches_by_structure() {
    let library = lib(&format!("{SHAPES}{OF_BALL}"));
    computes(
        &project(&[
            ("main.comp", &asking_for_a_cube("")),
            ("lib.glsl", &library),
        ]),
        &[4.0],
    );
}

#[test]
fn member_names_tell_two_structs_of_one_name_apart() {
    let other = lib("struct Cube { float mass; }; float volume(Cube it) { return -1.0; }");
    let files = [
        ("main.comp", &*asking_for_a_cube("")),
        ("other.glsl", &other),
        ("lib.glsl", &lib(&format!("{SHAPES}{OF_CUBE}"))),
    ];
    computes(&project(&files), &[8.0]);
}

#[test]
fn a_partial_link_leaves_the_call_for_the_link_that_has_its_overload() {
    let caller = lib(&format!(
        "{SHAPES}float volume(Cube it); float unit() {{ return volume(Cube(1.0)); }}"
    ));
    let files = [
        ("caller.glsl", &*caller),
        ("ball.glsl", &lib(&format!("{SHAPES}{OF_BALL}"))),
    ];
    let part = configured(
        "",
        "create-library = true\nallow-partial-linkage = true",
        &files,
    );
    part.build().ok();
    for (own, expected) in [(OF_CUBE, 8.0), ("", 4.0)] {
        let user = project(&[
            (
                "main.comp",
                &comp(&format!("{SHAPES}{own} float unit();"), "v[0] = unit();"),
            ),
            ("part.spv", ""),
        ]);
        user.write("part.spv", part.output("main"));
        computes(&user, &[expected]);
    }
}

#[test]
fn inspect_spells_a_signature_as_errors_do() {
    let source = lib("void fill(out float x, vec2 y); void run() { float x; fill(x, vec2(0)); }");
    let project = Project::new(&[
        ("shaders/lib.glsl", &source),
        (
            MANIFEST,
            "[link.lib]\ninputs = ['lib.glsl']\ncreate-library = true\n",
        ),
    ]);
    let signature = "fill(out f32, vec2<f32>)";
    project.build().fails(&[&format!("`{signature}`")]);
    project.edit(MANIFEST, "create", "allow-partial-linkage = true\ncreate");
    project.build().ok();
    let path = project.out_dir().join("lib.spv");
    let shown = project
        .run(&["inspect", path.to_str().unwrap()])
        .ok()
        .text();
    assert!(shown.contains(&format!("  {signature}\n")), "{shown}");
}
