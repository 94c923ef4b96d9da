//! The outputs of each stage against the inputs of the next.

use spirv_link_tests::project::Project;
use spirv_link_tests::tools::Ran;

use crate::link::project_of;

fn pipeline(outputs: &str, input: &str) -> Ran {
    let vertex = format!("#version 450\n{outputs}\nvoid main() {{ gl_Position = vec4(0); }}");
    let fragment = format!(
        "#version 450\n{input}\nlayout(location = 0) out vec4 color;\nvoid main() {{ color = vec4(value.x); }}"
    );
    project_of("", &[("main.vert", &vertex), ("main.frag", &fragment)]).build()
}

#[test]
fn a_stage_may_write_more_than_the_next_reads() {
    pipeline(
        "layout(location = 0) out float spare;\nlayout(location = 1) out vec4 wide;",
        "layout(location = 1) in vec2 value;\nlayout(location = 5) in float unread;",
    )
    .ok();
    pipeline(
        "layout(location = 0) out Block { float a; vec2 b; } block;",
        "layout(location = 1) in vec2 value;",
    )
    .ok();
}

#[test]
fn what_a_stage_reads_must_be_written() {
    for (outputs, found) in [
        ("", "nothing"),
        ("layout(location = 1) out vec2 uv;", "vec2<f32>"),
        ("layout(location = 1) out ivec3 cell;", "vec3<i32>"),
    ] {
        pipeline(outputs, "layout(location = 1) in vec3 value;").fails(&[
            "location 1",
            "main.vert",
            "main.frag",
            "value",
            found,
        ]);
    }
}

#[test]
fn stages_between_are_checked_per_vertex() {
    let geometry = |ty: &str| {
        format!(
            "#version 450\nlayout(points) in;\nlayout(points, max_vertices = 1) out;\nlayout(location = 0) in {ty} before[];\n\
             layout(location = 2) out float after;\nvoid main() {{ after = before[0].x; EmitVertex(); }}"
        )
    };
    let project = project_of(
        "",
        &[
            (
                "main.vert",
                "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = vec2(1); }",
            ),
            ("main.geom", &geometry("vec2")),
            (
                "main.frag",
                "#version 450\nlayout(location = 2) in float value;\nlayout(location = 0) out float color;\nvoid main() { color = value; }",
            ),
        ],
    );
    project.build().ok();
    project.write("main.geom", geometry("ivec2"));
    project
        .build()
        .fails(&["geometry", "main.geom", "main.vert"]);
}

#[test]
fn a_discovered_pair_may_lack_a_stage_that_has_another_name() {
    let project = Project::new(&[
        ("shaders/scene.vert", "#version 450\nvoid main() {}"),
        (
            "shaders/scene.frag",
            "#version 450\nlayout(location = 0) in float value;\nlayout(location = 0) out float color;\nvoid main() { color = value; }",
        ),
    ]);
    let geometry =
        "#version 450\nlayout(points) in;\nlayout(points, max_vertices = 1) out;\nvoid main() {}";
    project.write("shaders/far/away.geom", geometry);
    project.build().fails(&["value"]);
    project.write("shaders/between.geom", geometry);
    project.build().exits(0, &["warning", "value"]);
}
