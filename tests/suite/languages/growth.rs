//! Large inputs build, or are refused with the limit that they exceed.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

fn wgsl(declarations: &str, body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> v: f32; {declarations}\n@compute @workgroup_size(1) fn main() {{\n{body}}}"
    )
}

#[test]
fn a_chain_of_branches_is_refused_where_it_gets_too_deep() {
    let chain = |length| {
        Vec::from_iter((0..length).map(|it| format!("if v == {it} {{ v = 1; }}\n"))).join("else ")
    };
    let project = Project::new(&[("shaders/main.wgsl", &wgsl("", &chain(10_000)))]);
    project
        .build()
        .fails(&["more than 1000 deep", "main.wgsl:1003", "`switch`"]);
    // Chains that follow each other do not add up.
    project.write("shaders/main.wgsl", wgsl("", &chain(60).repeat(20)));
    project.build().ok();
}

#[test]
fn spirv_that_naga_would_need_too_much_memory_for_is_not_offered_to_wgpu() {
    let function = |at| format!("fn step{at}() {{ v += {at}.0; }}\n");
    let calls = String::from_iter((1..=1100).map(|at| format!("step{at}();")));
    let main = wgsl(&String::from_iter((1..=1100).map(function)), &calls);
    let project = Project::new(&[
        ("spirv-link.toml", "target = 'wgpu'"),
        ("shaders/main.wgsl", &main),
    ]);
    project.build().ok();
    let forms = project.report()["outputs"]["main"]["forms"].take();
    assert_eq!(forms["wgpu_source"], "wgsl");
    assert!(
        forms["because"]
            .as_str()
            .unwrap()
            .contains("too large for naga")
    );
}

#[test]
fn a_glsl_library_with_too_many_functions_for_a_batch_offers_them_all() {
    let functions =
        String::from_iter((0..1600).map(|at| format!("float step{at}() {{ return {at}.0; }}\n")));
    let project = Project::new(&[
        ("shaders/lib.glsl", &format!("#version 450\n{functions}")),
        (
            "shaders/main.wesl",
            &wgsl("", "v = package::lib::step1599();"),
        ),
    ]);
    project.build().ok();
    Run::built(&project, "main").expect(Via::Vulkan, &[1599.0]);
}

#[test]
fn glsl_branches_nest_only_as_deeply_as_spirv_allows() {
    let chain = |length| {
        Vec::from_iter((0..length).map(|it| format!("if (v == {it}) v = {it} + 7;\n")))
            .join("else ")
    };
    let project = Project::new(&[]);
    let build = |body: String| {
        let main = format!(
            "#version 450\nlayout(binding = 0) buffer B {{ float v; }};\nvoid main() {{\n{body}}}"
        );
        project.write("shaders/main.comp", main);
        project.build()
    };
    build(chain(1024)).fails(&["`main` nest more than 1023 deep", "main.comp", "`switch`"]);
    build(chain(10_000)).fails(&["main.comp", "`switch`"]);
    build(chain(1023)).ok();
    build(chain(30).repeat(40)).ok();
    Run::built(&project, "main").expect(Via::Vulkan, &[35.0]);
}
