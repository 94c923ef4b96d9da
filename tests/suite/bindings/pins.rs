use spirv_link_tests::gpu::{Run, Via};

use super::*;

/// Two outputs that read `camera` from one library, and declare it on different slots elsewhere.
fn project(pins: &str) -> Project {
    let shader = |binding: u32| {
        format!(
            "@group(0) @binding({binding}) var<storage, read_write> results: array<f32>;\nfn zoom() -> f32;\n\
             @compute @workgroup_size(1) fn main() {{ results[0] = zoom(); }}"
        )
    };
    Project::new(&[
        (
            "spirv-link.toml",
            &format!(
                "[link.one]\ninputs = [\"one.wgsl\", \"lib.wgsl\"]\n[link.two]\ninputs = [\"two.wgsl\", \"lib.wgsl\"]\n{pins}"
            ),
        ),
        ("shaders/one.wgsl", &shader(0)),
        ("shaders/two.wgsl", &shader(1)),
        (
            "shaders/lib.wgsl",
            "@group(0) @binding(0) var<uniform> camera: f32;\nfn zoom() -> f32 { return camera * 2; }",
        ),
    ])
}

#[test]
fn a_project_pin_gives_every_output_one_slot() {
    let unpinned = project("");
    unpinned.build().ok();
    assert_slots(&unpinned, "one", &[("results", 0, 0), ("camera", 0, 1)]);
    assert_slots(&unpinned, "two", &[("camera", 0, 0), ("results", 0, 1)]);

    for policy in ["next-free", "shift"] {
        let pinned = project(&format!(
            "[bindings]\non-collision = \"{policy}\"\npin.camera = {{ set = 0, binding = 0 }}"
        ));
        pinned.build().ok();
        for name in ["one", "two"] {
            assert_slots(&pinned, name, &[("camera", 0, 0), ("results", 0, 1)]);
            Run::built(&pinned, name)
                .uniform("camera", 4.0)
                .expect(Via::Vulkan, &[8.0]);
        }
    }
}

#[test]
fn an_output_pin_overrides_the_project_for_that_output() {
    let project = project(
        "[bindings.pin]\ncamera = { set = 1, binding = 0 }\n[link.two.bindings.pin]\ncamera = { set = 2, binding = 7 }",
    );
    project.build().ok();
    assert_slots(&project, "one", &[("results", 0, 0), ("camera", 1, 0)]);
    assert_slots(&project, "two", &[("results", 0, 1), ("camera", 2, 7)]);
}

#[test]
fn the_report_says_what_moved_from_where_and_why() {
    let project = project("");
    project.build().ok();
    let report = project.report();
    let camera = &report["outputs"]["one"]["bindings"][1];
    assert_eq!(
        camera["declared"],
        serde_json::json!({ "set": 0, "binding": 0 })
    );
    assert_eq!(camera["source"], "lib.wgsl");
    assert!(
        camera.to_string().contains("taken by `results`"),
        "{camera}"
    );
}

#[test]
fn pins_that_collide_or_name_nothing_are_refused() {
    project(
        "[bindings.pin]\ncamera = { set = 0, binding = 3 }\nresults = { set = 0, binding = 3 }",
    )
    .build()
    .fails(&["`camera`", "`results`", "binding 3"]);
    project("[bindings.pin]\ncamrea = { set = 0, binding = 3 }")
        .build()
        .fails(&["camrea", "spirv-link.toml"]);
    project("[link.two.bindings.pin]\nsun = { set = 0, binding = 3 }")
        .build()
        .fails(&["sun", "spirv-link.toml"]);
}

#[test]
fn a_pin_makes_one_resource_of_declarations_on_different_slots() {
    let project = project("[bindings.pin]\ncamera = { set = 0, binding = 1 }");
    project.edit(
        "shaders/one.wgsl",
        "fn zoom",
        "@group(1) @binding(2) var<uniform> camera: f32;\nfn zoom",
    );
    project.edit("shaders/one.wgsl", "= zoom()", "= zoom() + camera");
    project.build().ok();
    assert_slots(&project, "one", &[("results", 0, 0), ("camera", 0, 1)]);
    Run::built(&project, "one")
        .uniform("camera", 4.0)
        .expect(Via::Vulkan, &[12.0]);
}
