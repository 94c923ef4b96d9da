//! `link` in the place of `spirv-link`.

use super::*;
use spirv_link_tests::shorthand::expand;

fn inputs() -> Project {
    let project = Project::new(&[]);
    project.write("a.spv", module(CALLER));
    project.write("b.spv", module(&scaling("export", 2)));
    project
}

#[test]
fn the_output_is_out_spv_by_default() {
    let project = inputs();
    project.run(&["link", "a.spv", "b.spv"]).ok();
    Output::valid(project.read("out.spv")).computes(&[6.0]);
}

#[test]
fn inputs_may_be_text_or_standard_input() {
    let project = inputs();
    project.write("a.spvasm", expand(CALLER));
    let mut command =
        project.command(&["link", "a.spvasm", "-", "--target-env=vulkan1.1", "-o", "-"]);
    Output::valid(
        tools::run_with_input(&mut command, &project.read("b.spv"))
            .ok()
            .stdout,
    )
    .computes(&[6.0]);
}

#[test]
fn a_failure_leaves_the_earlier_output() {
    let project = inputs();
    project.write("out.spv", "earlier");
    project.run(&["link", "a.spv"]).fails(&["unresolved"]);
    project
        .run(&["link", "a.spv", "gone.spv", "lost.spv"])
        .fails(&["gone.spv", "lost.spv"]);
    assert_eq!(project.read("out.spv"), b"earlier");
}

#[test]
fn an_input_may_be_the_output() {
    let project = inputs();
    project.run(&["link", "a.spv", "b.spv", "-o", "a.spv"]).ok();
    Output::valid(project.read("a.spv")).has(0, "Import");
}

#[test]
fn bad_usage_has_its_own_status() {
    let project = inputs();
    for (args, word) in [
        (&["link"][..], "no input"),
        (&["link", "a.spv", "--create-libary"], "--create-library"),
        (&["link", "a.spv", "-o"], "-o"),
        (&["link", "a.spv", "--target-env", "vulkan9"], "vulkan9"),
        (&["link", "a.spv", "--on-collision", "move"], "next-free"),
        (
            &["link", "a.spv", "--fnvar-targets", "t.csv"],
            "--fnvar-targets",
        ),
        (
            &["link", "a.spv", "--fnvar-capabilities"],
            "--fnvar-capabilities",
        ),
    ] {
        project.run(args).exits(2, &[word]);
    }
}
