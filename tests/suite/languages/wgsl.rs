//! WGSL's prototypes, and what its semantics promise.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{MANIFEST, builds, comp, computes, computes_everywhere, project, set_target, wgsl};

#[test]
fn prototypes_are_found_in_any_layout_and_not_in_comments() {
    let declarations = "/* /* nested */ fn hidden() -> f32; */ // fn other();
alias Pair = array<vec2<f32>, (1 + 1)>;
@must_use fn
    first /* ; { */ (p: Pair,) -> vec2<f32>
;
fn nothing();fn nothing();
fn later() -> f32;
fn unused(x: f32) -> f32;
fn later() -> f32 { return 5.0; }";
    let body = "nothing(); v[0] = first(Pair(vec2(1, 2), vec2(3))).y; v[1] = later();";
    let library = "fn first(p: array<vec2f, 2>) -> vec2f { return p[0]; }
fn nothing() {}
fn later() -> f32 { return -1.0; }";
    let files = [
        ("main.wgsl", &*wgsl(declarations, body)),
        ("lib.wgsl", library),
    ];
    computes_everywhere(&project(&files), &[2.0, 5.0]);
}

#[test]
fn names_that_naga_would_change_link_as_written() {
    let names = ["noise2", "noise_", "a__b", "naga_div", "texture", "main_1"];
    let prototypes = names.map(|name| format!("fn {name}() -> f32;")).concat();
    let calls = names.map(|name| format!("v[0] += {name}();")).concat();
    let bodies =
        names.map(|name| format!("fn {name}() -> f32 {{ var n = 2; return f32(n / 2); }}"));
    let files = [
        ("main.wgsl", &*wgsl(&prototypes, &calls)),
        ("lib.wgsl", &bodies.concat()),
    ];
    computes(&project(&files), &[6.0]);
}

#[test]
fn an_import_without_a_definition_never_becomes_its_stub() {
    let main = wgsl("\nfn sqaure(x: f32) -> f32;", "v[0] = sqaure(2.0);");
    let library = "fn square(x: f32) -> f32 { return x * x; }";
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    let words = [
        "`sqaure(f32) -> f32`",
        "main.wgsl:2:4",
        "`square(f32) -> f32`",
    ];
    project.build().fails(&words);
    project.write("main.wgsl", "@compute @workgroup_size(1) fn main();");
    project
        .build()
        .fails(&["`main` has no body", "main.wgsl:1:32"]);
}

#[test]
fn a_prototype_must_agree_with_the_definition_in_its_file() {
    let main = wgsl(
        "fn f(x: i32) -> f32;\nfn f(x: f32) -> f32 { return x; }",
        "v[0] = f(1);",
    );
    let words = ["`f`", "main.wgsl:1:4", "main.wgsl:2:4"];
    project(&[("main.wgsl", &main)]).build().fails(&words);
}

#[test]
fn a_file_with_entry_points_exports_its_other_functions() {
    let library = "fn three() -> f32 { return 3.0; } @compute @workgroup_size(2) fn other() {}";
    let main = wgsl("fn three() -> f32;", "v[0] = three();");
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    builds(&project);
    Run::built(&project, "main")
        .entry("main")
        .expect(Via::Vulkan, &[3.0]);
}

#[test]
fn a_library_has_its_own_resources_and_private_variables() {
    let library = "@group(0) @binding(0) var<uniform> gain: f32; var<private> total = 1.0;
fn add(x: f32) -> f32 { total += x * gain; return total; }";
    let main = wgsl(
        "fn add(x: f32) -> f32; var<private> total = 9.0;",
        "add(1); v[0] = add(2); v[1] = total;",
    );
    let project = project(&[("main.wgsl", &main), ("lib.wgsl", library)]);
    builds(&project);
    let run = Run::built(&project, "main").uniform("gain", 10.0);
    run.expect(Via::Vulkan, &[31.0, 9.0]);
}

#[test]
fn positions_are_not_flipped() {
    // The triangle covers the pixel either way up; what it interpolates there differs.
    let source = "struct Out { @builtin(position) at: vec4f, @location(0) y: f32 }
@vertex fn vs(@builtin(vertex_index) i: u32) -> Out {
    let p = array(vec2(-4.0, -1.0), vec2(4.0, -1.0), vec2(0.0, 4.0))[i];
    return Out(vec4(p, 0, 1), p.y);
}
@fragment fn fs(in: Out) -> @location(0) vec4f { return vec4(sign(dpdy(in.y))); }";
    let project = project(&[("main.wgsl", source)]);
    set_target(&project, "wgpu");
    builds(&project);
    Run::built(&project, "main").expect(Via::Wgpu, &[-1.0]);
}

const TALLY: &str = "struct Cells { values: array<f32, 64>, count: atomic<u32> }
var<workgroup> cells: Cells;
var<workgroup> unreached: f32;
fn other() -> f32 { return unreached; }
fn tally(i: u32) -> f32 {
    cells.values[i] += 1.0;
    atomicAdd(&cells.count, 1u);
    workgroupBarrier();
    return cells.values[63] + f32(atomicLoad(&cells.count));
}";

#[test]
fn workgroup_variables_start_as_zeros_without_a_device_feature() {
    let glsl_main = comp(
        "layout(local_size_x = 64) in; float tally(uint i);",
        "v[0] = tally(gl_LocalInvocationID.x);",
    );
    let wgsl_main = "fn tally(i: u32) -> f32; var<workgroup> own: f32;
@group(0) @binding(0) var<storage, read_write> v: array<f32, 4>;
@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) i: u32) { v[0] = tally(i) + own; }";
    for main in [("main.comp", &*glsl_main), ("main.wgsl", wgsl_main)] {
        let project = project(&[main, ("lib.wgsl", TALLY)]);
        let text = builds(&project);
        let variables = text
            .lines()
            .filter(|line| line.contains("OpVariable %_ptr_Workgroup"));
        for line in variables {
            assert!(line.ends_with(" Workgroup"), "{line}");
            let id = line.split(' ').next().unwrap();
            assert!(text.contains(&format!("OpStore {id} ")), "{id} in:\n{text}");
        }
        assert_eq!(text.matches("BuiltIn LocalInvocationIndex").count(), 1);
        computes_everywhere(&project, &[65.0]);
    }
}

#[test]
fn a_library_keeps_its_workgroup_variables_zeroed_for_a_later_link() {
    let manifest = r#"root = "."
target = "vulkan1.0"
[link.tally]
inputs = ["lib.wgsl"]
create-library = true
[link.main]
inputs = ["main.comp"]
uses = ["tally"]
"#;
    let main = comp("float tally(uint i);", "v[0] = tally(63u);");
    let project = Project::new(&[
        (MANIFEST, manifest),
        ("main.comp", &main),
        ("lib.wgsl", TALLY),
    ]);
    assert_eq!(builds(&project).matches("OpControlBarrier").count(), 2);
    tools::assert_valid(&project.output("main"), "vulkan1.0");
    Run::built(&project, "main").expect(Via::Vulkan, &[2.0]);
}

#[test]
fn packed_bytes_need_no_device_feature() {
    let body = "let x = i32(v[0]) - 1;
        v[0] = f32(dot4I8Packed(pack4xI8(vec4(x, 2, 3, 4)), 0x01010102u));
        v[1] = f32(unpack4xU8(u32(x)).y);";
    let project = project(&[("main.wgsl", &wgsl("", body))]);
    assert_eq!(builds(&project).matches("OpCapability").count(), 1);
    computes_everywhere(&project, &[7.0, 255.0]);
}
