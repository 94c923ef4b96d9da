//! Each language imports the other, and binaries.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{assert_bindings, importing, with_manifest};
use crate::languages::{builds, comp, computes, computes_everywhere, lib, set_target, wgsl};

/// Each float is its own index.
fn counting() -> Resource {
    Resource::Uniform((0..64).map(|it| it as f32).collect())
}

#[track_caller]
fn reads_everywhere(project: &Project, name: &str, expected: &[f32]) {
    for (target, via) in [
        ("vulkan1.0", Via::Vulkan),
        ("vulkan1.2", Via::Vulkan),
        ("wgpu", Via::Wgpu),
    ] {
        set_target(project, target);
        builds(project);
        assert_eq!(super::bindings(project).len(), 2);
        Run::built(project, "main")
            .named(name, counting())
            .expect(via, expected);
    }
}

#[test]
fn wgsl_reads_a_glsl_block_in_its_own_layout() {
    let library = lib("struct Inner { float a; }; layout(binding = 0) uniform Block { float spaced[2]; Inner inner; float after; mat2 turn; } block;
        float first(Inner inner) { return inner.a + block.after; }");
    let main = wgsl(
        "import package::l::{block, first};",
        "v[0] = block.spaced[1]; v[1] = first(block.inner); v[2] = block.turn[1].y; let whole = block; v[3] = whole.spaced[1] + whole.after;",
    );
    reads_everywhere(
        &importing(&[("main.wesl", &main), ("l.glsl", &library)]),
        "block",
        &[4.0, 20.0, 21.0, 16.0],
    );
}

#[test]
fn wgsl_imports_the_members_of_a_block_without_a_name() {
    let library = lib("layout(binding = 0) uniform Params { vec4 skip; float type; float gain; };");
    let main = wgsl(
        "import package::l::{gain, type_};",
        "let Params = 1.0; v[0] = gain * Params; v[1] = type_;",
    );
    reads_everywhere(
        &importing(&[("main.wesl", &main), ("l.glsl", &library)]),
        "Params",
        &[5.0, 4.0],
    );
}

#[test]
fn glsl_reads_a_wgsl_buffer_in_its_own_layout() {
    let library = "struct Inner { @size(8) a: f32, b: f32 } struct Outer { x: f32, @align(32) inner: Inner, @align(16) y: f32 }
        @group(0) @binding(0) var<uniform> outer: Outer; fn b_of(inner: Inner) -> f32 { return inner.b; }";
    let main = comp(
        "#include <package/l.h>",
        "v[0] = outer.inner.b; v[1] = b_of(outer.inner); Outer whole = outer; v[2] = whole.y;",
    );
    let project = importing(&[("main.comp", &main), ("l.wgsl", library)]);
    builds(&project);
    Run::built(&project, "main")
        .named("outer", counting())
        .expect(Via::Vulkan, &[10.0, 10.0, 12.0]);
}

#[test]
fn a_wgsl_struct_keeps_its_layout_in_a_buffer_of_glsl() {
    let library = "struct Item { a: f32, @align(16) @size(20) b: f32 }";
    let own = "#include <package/l.h>\nlayout(binding = 1) uniform Own { float before; Item items[2]; float after; } own;";
    let project = importing(&[
        (
            "main.comp",
            &comp(
                own,
                "v[0] = own.items[0].b; v[1] = own.items[1].a; v[2] = own.after;",
            ),
        ),
        ("l.wgsl", library),
    ]);
    builds(&project);
    Run::built(&project, "main")
        .named("own", counting())
        .expect(Via::Vulkan, &[8.0, 16.0, 28.0]);

    project.write(
        "l.wgsl",
        "struct Item { c: array<f32, 2>, a: f32, @size(8) b: f32 }",
    );
    project
        .build()
        .fails(&["`Item` cannot keep its layout in `own`", "std430"]);
}

#[test]
fn storage_and_state_are_shared_both_ways() {
    let library = "struct Results { count: atomic<u32>, v: array<f32> } @group(0) @binding(0) var<storage, read_write> results: Results;
        var<private> seed = 5.0; var<workgroup> tile: array<f32, 2>; fn next() -> f32 { seed += 1.0; tile[0] += 2.0; return seed; }";
    let main = "#version 450\n#include <package/l.h>\nvoid main() { seed *= 2.0; results.v[0] = next(); results.v[1] = tile[0] + tile[1];
        results.v[2] = float(atomicAdd(results.count, 0u)) + float(results.v.length() > 3); }";
    computes_everywhere(
        &importing(&[("main.comp", main), ("l.wgsl", library)]),
        &[0.0, 11.0, 2.0, 1.0],
    );

    let library = lib("layout(binding = 0) buffer Results { float v[]; } results; float seed = 5.0; layout(constant_id = 1) const float STEP = 1.0;
        float next() { seed += STEP; return seed; }");
    let main = "import package::l::*; @compute @workgroup_size(1) fn main() { seed *= 2.0; results.v[0] = next(); results.v[1] = STEP + f32(arrayLength(&results.v) > 3u); }";
    let project = importing(&[("main.wesl", main), ("l.glsl", &library)]);
    computes_everywhere(&project, &[11.0, 2.0]);
    Run::built(&project, "main")
        .specialize(1, 3.0)
        .expect(Via::Wgpu, &[13.0, 4.0]);
}

#[test]
fn glsl_sets_and_reads_the_override_of_a_wgsl_module() {
    let library = "@id(7) override gain = 2.0; fn twice() -> f32 { return 2.0 * gain; }";
    let project = importing(&[
        (
            "main.comp",
            &comp("#include <package/l.h>", "v[0] = gain; v[1] = twice();"),
        ),
        ("l.wgsl", library),
    ]);
    computes_everywhere(&project, &[2.0, 4.0]);
    Run::built(&project, "main")
        .specialize(7, 3.0)
        .expect(Via::Wgpu, &[3.0, 6.0]);
}

#[test]
fn a_struct_stays_one_type_on_its_way_through_both_languages() {
    let main = wgsl(
        "import package::{types::Lamp, make::{lamp, wrap}, power::{power, unwrap}};",
        "var own: Lamp = lamp(); own.gain += 1.0; v[0] = power(own); v[1] = unwrap(wrap(own));",
    );
    let project = importing(&[
        ("main.wesl", &main),
        (
            "types.wesl",
            "struct Lamp { gain: f32 } var<private> made = 0.0; fn count() -> f32 { made += 1.0; return made; }",
        ),
        ("box.h", "struct Box { Lamp lamp; };"),
        (
            "make.glsl",
            &lib(
                "#include <package/types.h>\n#include \"box.h\"\nLamp lamp() { return Lamp(count()); } Box wrap(Lamp lamp) { return Box(lamp); }",
            ),
        ),
        (
            "power.glsl",
            &lib(
                "#include <package/types.h>\n#include \"box.h\"\nfloat power(Lamp lamp) { return 10.0 * lamp.gain; } float unwrap(Box box) { return box.lamp.gain; }",
            ),
        ),
    ]);
    computes_everywhere(&project, &[20.0, 2.0]);
    // The module is composed into the shader and linked for the library, and still has one variable.
    project.edit(
        "main.wesl",
        "v[0] = power(own);",
        "v[0] = package::types::count();",
    );
    computes(&project, &[2.0, 2.0]);
}

#[test]
fn wgsl_names_each_overload_and_tells_modules_apart() {
    let sea = lib(
        "float hash(float x) { return 1.0; } float hash(vec2 x) { return 2.0; } float filter_(float x) { return x; } float loop() { return 7.0; } float noise() { return 3.0; }",
    );
    let main = wgsl(
        "import package::{sea, sky};",
        "v[0] = sea::hash_f32(0.0); v[1] = sea::hash_vec2f(vec2(0.0)); v[2] = sea::noise(); v[3] = sky::noise(); v[4] = sea::loop_();",
    );
    let project = importing(&[
        ("main.wesl", &main),
        ("sea.glsl", &sea),
        ("sky.glsl", &lib("float noise() { return 4.0; }")),
    ]);
    computes_everywhere(&project, &[1.0, 2.0, 3.0, 4.0, 7.0]);
    project.edit("main.wesl", "hash_f32", "hash");
    project
        .build()
        .fails(&["main.wesl:3", "no overloads", "`hash_f32`, `hash_vec2f`"]);
}

#[test]
fn textures_and_samplers_are_shared() {
    let library = "@group(0) @binding(0) var shadows: texture_depth_2d; @group(0) @binding(1) var compare: sampler_comparison;
        fn lit(map: texture_depth_2d, how: sampler_comparison) -> f32 { return textureSampleCompareLevel(map, how, vec2(0.5), 0.5); }";
    let main = "#version 450\n#include <package/l.h>\nlayout(location = 0) out vec4 color;
        void main() { color = vec4(texture(sampler2DShadow(shadows, compare), vec3(0.5)), lit(shadows, compare), 0.0, 1.0); }";
    let project = importing(&[("main.frag", main), ("l.wgsl", library)]);
    for target in ["vulkan1.2", "wgpu"] {
        set_target(&project, target);
        builds(&project);
        assert_bindings(&project, &[("shadows", 0), ("compare", 1)]);
    }

    let library = lib("layout(binding = 0) uniform texture2D albedo; layout(binding = 1) uniform sampler linear; layout(binding = 2) uniform sampler2D both;
        vec4 read(texture2D map, sampler how) { return texture(sampler2D(map, how), vec2(0.5)); }");
    let main = "import package::l::{albedo, linear, read_}; @fragment fn main() -> @location(0) vec4f { return textureSample(albedo, linear, vec2(0.0)) + read_(albedo, linear); }";
    let project = with_manifest(
        "target = 'wgpu'",
        &[("main.wesl", main), ("l.glsl", &library)],
    );
    builds(&project);
    assert_bindings(&project, &[("albedo", 0), ("linear", 1)]);
    project.edit(
        "main.wesl",
        "textureSample(albedo",
        "textureSample(package::l::both",
    );
    project.build().fails(&[
        "main.wesl:1",
        "cannot import `both`",
        "combined image sampler",
    ]);
}

#[test]
fn a_stored_library_is_imported_by_both_languages() {
    let source = "struct Pair { @size(8) a: f32, b: f32 } @group(0) @binding(0) var<uniform> gain: f32;
        fn sum(pair: Pair) -> f32 { return gain * (pair.a + pair.b); } fn halve(x: ptr<function, f32>) { *x /= 2.0; }";
    let library = Project::new(&[
        ("shaders/l.wgsl", source),
        (
            "spirv-link.toml",
            "link.l = { inputs = ['l.wgsl'], create-library = true }",
        ),
    ]);
    library.build().ok();
    let from_wgsl = wgsl(
        "import package::vendor::l::{Pair, sum, halve, gain};",
        "var x = sum(Pair(1.0, 2.0)); halve(&x); v[0] = x; v[1] = gain;",
    );
    let from_glsl = comp(
        "#include <package/vendor/l.h>",
        "float x = sum(Pair(1.0, 2.0)); halve(x); v[0] = x; v[1] = gain;",
    );
    for main in [("main.wesl", &*from_wgsl), ("main.comp", &from_glsl)] {
        let project = importing(&[main]);
        project.write("vendor/l.spv", library.output("l"));
        builds(&project);
        Run::built(&project, "main")
            .uniform("gain", 4.0)
            .expect(Via::Vulkan, &[6.0, 4.0]);
    }
}

#[test]
fn other_tools_binaries_are_namespaces_too() {
    let module = |value: &str| {
        format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\nOpDecorate %f LinkageAttributes \"noise\" Export
         %float = OpTypeFloat 32\n%value = OpConstant %float {value}\n%type = OpTypeFunction %float
         %f = OpFunction %float None %type\n%start = OpLabel\nOpReturnValue %value\nOpFunctionEnd\n")
    };
    let main = wgsl(
        "import package::{sea, sky, glsl};",
        "v[0] = sea::noise(); v[1] = sky::noise(); var x = 1.0; glsl::add(5.0, &x); v[2] = x;",
    );
    let listed =
        "link.tool = { inputs = [{ path = 'glsl.spv', export = ['add'] }], create-library = true }";
    let project = with_manifest(
        listed,
        &[("main.wesl", &main), ("sea.spvasm", &module("1"))],
    );
    project.write("sky.spv", tools::assemble(&module("2")));
    let source = lib("void add(float a, inout float b) { b += a; } void main() {}");
    project.write(
        "glsl.spv",
        tools::glslang(&source, "comp", &["-V", "--keep-uncalled"]),
    );
    computes(&project, &[1.0, 2.0, 6.0]);
}
