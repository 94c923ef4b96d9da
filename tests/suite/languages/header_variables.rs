//! A variable that a header declares is one variable; one that two files declare is two.

use spirv_link_tests::project::Project;

use super::{MANIFEST, builds, comp, computes, computes_everywhere, configured, lib, project};

const NEXT: &str = "float next() { return count += 1.0; }";

/// Leaves 11 and 11 if `count` is one variable, and 10 and 1 or the like if not.
fn counting(in_shader: &str, in_library: &str) -> Project {
    let main = comp(
        &format!("{in_shader}\nfloat next();"),
        "count = 10.0; v[1] = next(); v[0] = count;",
    );
    project(&[
        ("main.comp", &main),
        ("lib.glsl", &lib(&format!("{in_library}\n{NEXT}"))),
        ("a/state.h", "float count = 0.0;"),
        ("b/state.h", "float count = 0.0;"),
    ])
}

#[test]
fn the_declaring_file_decides_and_not_the_name_or_the_text() {
    let (a, b) = ("#include \"a/state.h\"", "#include \"b/state.h\"");
    computes_everywhere(&counting(a, a), &[11.0, 11.0]);
    computes(&counting(a, "#include \"./b/../a/state.h\""), &[11.0, 11.0]);
    computes(&counting(a, b), &[10.0, 1.0]);
    computes(&counting(a, "float count = 0.0;"), &[10.0, 1.0]);
    let renamed = "#line 1 \"generated\"\nfloat count = 0.0;";
    computes(&counting(renamed, renamed), &[10.0, 1.0]);
}

#[cfg(unix)]
#[test]
fn a_link_to_the_header_is_the_header() {
    let project = counting("#include \"a/state.h\"", "#include \"alias.h\"");
    std::os::unix::fs::symlink("a/state.h", project.path("alias.h")).unwrap();
    computes(&project, &[11.0, 11.0]);
}

#[test]
fn a_stored_library_shares_the_variables_of_the_header_that_comes_with_it() {
    let files = [
        (
            "lib.glsl",
            &*lib(&format!("#include \"a/state.h\"\n{NEXT}")),
        ),
        ("a/state.h", "float count = 0.0;"),
    ];
    let maker = configured("", "create-library = true", &files);
    maker.build().ok();
    let user = counting("#include \"b/state.h\"", "");
    user.write("lib.spv", maker.output("main"));
    user.edit(MANIFEST, "lib.glsl", "lib.spv");
    computes(&user, &[11.0, 11.0]);
}

#[test]
fn a_shader_that_still_includes_a_library_shares_its_state() {
    let main = comp(
        "#include \"counter.glsl\"\nfloat twice();",
        "twice(); v[0] = next();",
    );
    let project = Project::new(&[
        ("shaders/main.comp", &main),
        (
            "shaders/counter.glsl",
            &lib(&format!("float count = 5.0;\n{NEXT}")),
        ),
        (
            "shaders/twice.glsl",
            &lib("float next(); float twice() { next(); return next(); }"),
        ),
    ]);
    computes(&project, &[8.0]);
}

#[test]
fn a_shared_array_may_have_the_workgroups_size() {
    let header =
        "layout(local_size_x = 4) in;\nshared float tile[gl_WorkGroupSize.x];\nfloat mirrored();";
    let main = comp(
        "#include \"tile.h\"",
        "uint i = gl_LocalInvocationIndex; tile[i] = i + 1; barrier(); v[i] = mirrored();",
    );
    let library = lib(
        "#include \"tile.h\"\nfloat mirrored() { return tile[gl_WorkGroupSize.x - 1 - gl_LocalInvocationIndex]; }",
    );
    computes_everywhere(
        &project(&[
            ("main.comp", &main),
            ("lib.glsl", &library),
            ("tile.h", header),
        ]),
        &[4.0, 3.0, 2.0, 1.0],
    );
}

#[test]
fn one_that_macros_make_differ_is_refused() {
    for (header, words) in [
        ("float cells[N];", "not declared alike"),
        ("float cells[1] = float[](N);", "different first values"),
    ] {
        let main = comp(
            "#define N 2\n#include \"cells.h\"\nfloat first();",
            "cells[0] += 1.0; v[0] = first();",
        );
        let library = lib("#define N 3\n#include \"cells.h\"\nfloat first() { return cells[0]; }");
        let project = project(&[
            ("main.comp", &main),
            ("lib.glsl", &library),
            ("cells.h", header),
        ]);
        project
            .build()
            .fails(&[words, "`cells`", "cells.h:1", "main.comp", "lib.glsl"]);
    }
}

#[test]
fn a_payload_that_two_source_files_declare_is_two() {
    let start = "#version 460\n#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT vec3 radiance;\n";
    let trace = "traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), 9.0, 0);";
    let (main, library) = (
        format!("{start}void shoot(); void main() {{ {trace} shoot(); }}"),
        format!("{start}void shoot() {{ {trace} }}"),
    );
    let text = builds(&project(&[("main.rgen", &main), ("lib.glsl", &library)]));
    let payloads = text
        .lines()
        .filter(|it| it.contains("OpVariable") && it.contains("RayPayload"));
    assert_eq!(payloads.count(), 2, "{text}");
}
