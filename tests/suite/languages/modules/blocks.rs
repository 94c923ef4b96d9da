//! Blocks under `@if`: of declarations at module scope, and of statements in a function.

use spirv_link_tests::project::Project;

use super::with_manifest;
use crate::languages::{computes, computes_everywhere, wgsl};

fn shader(declarations: &str, body: &str) -> Project {
    let source = wgsl(declarations, body);
    with_manifest(
        "defines = { ON = true, OFF = false }",
        &[("main.wesl", &source)],
    )
}

#[test]
fn blocks_of_declarations_nest_and_chain() {
    let declarations = "
        @if(OFF) { const A = 1.0; } @elif(ON) {
            import package::lib::b;
            const A = 2.0;
            @if(OFF) { struct S { x: i32 } } @else { struct S { @if(ON) x: f32 } }
            @if(ON) fn c() -> f32 { @if(ON) { return S(4.0).x; } }
        } @else { const A = 3.0; }
        @if(ON) {}";
    let project = shader(declarations, "v[0] = A; v[1] = b(); v[2] = c();");
    project.write("lib.wesl", "@if(ON) { fn b() -> f32 { return 3.0; } }");
    computes_everywhere(&project, &[2.0, 3.0, 4.0]);
}

#[test]
fn discovery_and_defines_look_into_blocks() {
    let source = format!(
        "@if(ON) {{ {} }}",
        wgsl("const GAIN = 1.0;", "v[0] = GAIN;")
    );
    let project = Project::new(&[
        ("shaders/main.wesl", &source),
        ("spirv-link.toml", "defines = { ON = true, GAIN = 5 }"),
    ]);
    assert!(!project.build().ok().stderr.contains("warning"));
    computes(&project, &[5.0]);
}

#[test]
fn a_name_outlives_its_block_where_it_would_be_undefined() {
    let library = "fn shade() -> f32 { return 7.0; }";
    let body = "
        @if(ON) { @if(OFF) { let a = 0.0; } @else { var a = 1.0; } let distance = 2.0; }
        a += 1.0;
        @if(ON) { let shade = shade(); }
        for (var i = 0; i < 2; i++) { @if(ON) { let step = f32(i); } v[3] += step; }
        v[0] = a; v[1] = distance; v[2] = shade;";
    let project = shader("import package::lib::shade;", body);
    project.write("lib.wesl", library);
    computes_everywhere(&project, &[2.0, 2.0, 7.0, 1.0]);
}

#[test]
fn a_block_stays_a_scope_where_only_that_is_valid() {
    for (body, expected) in [
        (
            "let a = 1.0; @if(ON) { let a = 2.0; v[1] = a; } v[0] = a;",
            [1.0, 2.0],
        ),
        (
            "@if(ON) { let t = 3.0; v[0] = t; } @if(ON) { let t = 4.0; v[1] = t; }",
            [3.0, 4.0],
        ),
        (
            "@if(ON) { let abs = 5.0; v[0] = abs; } v[1] = abs(-6.0);",
            [5.0, 6.0],
        ),
        (
            "{ @if(ON) { let GLOBAL = 1.0; v[0] = GLOBAL; } } v[1] = GLOBAL;",
            [1.0, 9.0],
        ),
    ] {
        computes(&shader("const GLOBAL = 9.0;", body), &expected);
    }
}

#[test]
fn one_undefined_name_decides_for_the_whole_function() {
    let body = "@if(ON) { let GLOBAL = 1.0; let other = 2.0; } v[0] = GLOBAL; v[1] = other;";
    computes(&shader("const GLOBAL = 9.0;", body), &[1.0, 2.0]);
}

#[test]
fn a_function_that_is_valid_both_ways_is_refused() {
    let hiding = "@if(ON) { let gain = 5.0; } v[0] = gain;";
    for (declarations, body) in [
        ("const gain = 1.0;", hiding.into()),
        ("import package::lib::gain;", hiding.into()),
        ("import package::lib::*;", hiding.into()),
        ("", format!("let gain = 1.0; if true {{ {hiding} }}")),
    ] {
        let project = shader(declarations, &body);
        project.write("lib.wesl", "const gain = 1.0;");
        project
            .build()
            .fails(&["`gain` can mean two things", "main.wesl:3"]);
    }
}
