//! Each resource gets a binding of its own, unless the source gives it another's.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;

use super::{MANIFEST, bindings, builds, comp, importing, set_target, wgsl, with_manifest};

#[track_caller]
fn assert_bindings(text: &str, expected: &[(&str, u64)]) {
    let project = importing(&[("main.hlsl", text)]);
    builds(&project);
    let mut found = bindings(&project);
    found.sort();
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (&*it.0, it.1))),
        expected
    );
}

#[test]
fn the_parts_of_a_resource_take_no_others_binding() {
    let kernel = "[numthreads(1, 1, 1)] void main() { seen.Append(1); draws[0] = 1; }";
    let expected = [("draws", 1), ("seen.counter", 2), ("seen.elements", 0)];
    for declarations in [
        "AppendStructuredBuffer<uint> seen : register(u0); RWStructuredBuffer<uint> draws : register(u1);",
        "[[vk::binding(0)]] AppendStructuredBuffer<uint> seen; [[vk::binding(1)]] RWStructuredBuffer<uint> draws;",
    ] {
        assert_bindings(&format!("{declarations}\n{kernel}"), &expected);
    }
    assert_bindings(
        "struct Maps { Texture2D a; Texture2D b; }; Maps maps : register(t0); Texture2D c : register(t1);
        float4 main() : SV_Target { return maps.a.Load(0) + maps.b.Load(0) + c.Load(0); }",
        &[("c", 1), ("maps.a", 0), ("maps.b", 2)],
    );
}

#[test]
fn stated_aliases_stay_beside_registers() {
    assert_bindings(
        "[[vk::binding(0)]] ByteAddressBuffer from; [[vk::binding(0)]] RWByteAddressBuffer to; cbuffer Job : register(b3) { uint at; };
        [numthreads(1, 1, 1)] void main() { to.Store(0, from.Load(at)); }",
        &[("Job", 3), ("from", 0), ("to", 0)],
    );
}

#[test]
fn a_texture_and_a_sampler_are_combined_only_if_they_are_used_together() {
    let text =
        "Texture2D a : register(t0); Texture2D b : register(t1); SamplerState s : register(s0);
        float4 main() : SV_Target { return a.Sample(s, 0) + b.Load(0); }";
    assert_bindings(text, &[("a", 0), ("b", 1), ("s", 0)]);
    assert_bindings(
        &text.replace("a.Sample(s, 0) + b", "b.Sample(s, 0) + a"),
        &[("a", 2), ("b", 1), ("s", 0)],
    );
    let project = with_manifest("generate.ash = true", &[("main.hlsl", text)]);
    project.build().ok();
    let code = String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap();
    assert!(code.contains("`a` and `s`, at binding 0"), "{code}");
}

#[test]
fn on_wgpu_a_byte_address_buffer_is_one_binding() {
    let text = "RWByteAddressBuffer heap; [numthreads(1, 1, 1)] void main() {
        heap.Store<float>(0, 1.0); heap.Store<float2>(8, float2(2, 3)); heap.Store4(16, heap.Load4(0).wzyx); }";
    let project = with_manifest("target = 'wgpu'", &[("main.hlsl", text)]);
    builds(&project);
    assert_eq!(bindings(&project).len(), 1);
    Run::built(&project, "main").expect(Via::Wgpu, &[1.0, 0.0, 2.0, 3.0, 3.0, 2.0, 0.0, 1.0]);
}

#[test]
fn a_parameter_block_has_one_set_in_all_outputs() {
    let fragment = |own: &str, value: &str| {
        format!("import scene;\n{own}\nfloat4 main() : SV_Target {{ return scene.tint {value}; }}")
    };
    let project = Project::new(&[
        (MANIFEST, "bindings.sets = 'shared'"),
        (
            "shaders/scene.slang",
            "struct Scene { float4 tint; };\nParameterBlock<Scene> scene;",
        ),
        (
            "shaders/ground.slang",
            &fragment("Texture2D grass;", "* grass.Load(0)"),
        ),
        ("shaders/sky.slang", &fragment("", "")),
    ]);
    project.build().ok();
    let report = project.report();
    let set_of = |output: &str, name: &str| {
        let mut listed = report["outputs"][output]["bindings"]
            .as_array()
            .unwrap()
            .iter();
        listed.find(|it| it["name"] == name).unwrap()["set"].clone()
    };
    assert_eq!(set_of("ground", "scene"), set_of("sky", "scene"));
    assert_ne!(set_of("ground", "scene"), set_of("ground", "grass"));
}

/// Fills each uniform buffer with the number that `fill` gives for its source.
fn filled(project: &Project, fill: fn(&str) -> f32) -> Run {
    let report = project.report();
    let listed = report["outputs"]["main"]["bindings"]
        .as_array()
        .unwrap()
        .iter();
    listed.filter(|it| it["kind"] == "uniform-buffer").fold(
        Run::built(project, "main"),
        |run, it| {
            let contents = Resource::Uniform(vec![fill(it["source"].as_str().unwrap()); 8]);
            run.bind(0, it["binding"].as_u64().unwrap() as u32, contents)
        },
    )
}

#[test]
fn a_function_reads_its_own_files_resource_by_every_way() {
    let main = wgsl(
        "import package::{near::near, far::{far, own}};",
        "v[0] = near(); v[1] = far(); v[2] = own();",
    );
    for (near, far) in [
        (
            "namespace a { ConstantBuffer<float4> params; }\nfloat near() { return a::params.x; }",
            "namespace b { ConstantBuffer<float4> params; }\nfloat own() { return b::params.x; }",
        ),
        (
            "uniform float gain;\nfloat near() { return gain; }",
            "uniform float3 bias;\nfloat own() { return bias.x; }",
        ),
    ] {
        let far = format!("import near;\n{far}\nfloat far() {{ return 10.0 * near(); }}");
        let project = importing(&[
            ("main.wesl", &main),
            ("near.slang", near),
            ("far.slang", &far),
        ]);
        for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
            set_target(&project, target);
            builds(&project);
            assert_eq!(bindings(&project).len(), 3);
            filled(
                &project,
                |file| if file == "near.slang" { 2.0 } else { 3.0 },
            )
            .expect(via, &[2.0, 20.0, 3.0]);
        }
    }
}

#[test]
fn what_two_modules_have_from_one_header_is_one_item() {
    let main = comp(
        "#include <package/a.h>\n#include <package/b.h>",
        "v[0] = rate + twice();",
    );
    let project = importing(&[
        ("main.comp", &main),
        (
            "frame.hlsli",
            "cbuffer Frame { float rate; };\nfloat twice() { return 2 * rate; }",
        ),
        ("a.hlsl", "#include \"frame.hlsli\""),
        ("b.hlsl", "#include \"frame.hlsli\""),
    ]);
    builds(&project);
    Run::built(&project, "main")
        .uniform("Frame", 3.0)
        .expect(Via::Vulkan, &[9.0]);
}

#[test]
fn an_offset_must_be_constant() {
    let tap =
        "Texture2D image; float tap(int2 offset) { return image.Load(int3(1, 0, 0), offset).r; }";
    let library = format!("{tap}\nfloat left() {{ return tap(-int2(1, 0)); }}");
    let main = comp("#include <package/lib.h>", "v[0] = left();");
    let project = importing(&[("main.comp", &main), ("lib.hlsl", &library)]);
    project
        .build()
        .fails(&["`tap`", "texel offset", "`[ForceInline]`"]);
    project.edit("lib.hlsl", "float tap", "[ForceInline] float tap");
    builds(&project);
}
