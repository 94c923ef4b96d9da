//! What a library offers, and what reaches Rust.

use spirv_link_tests::gpu::{Resource, Run, Via};

use super::{builds, comp, computes, computes_everywhere, importing, wgsl};

#[test]
fn a_function_is_offered_however_it_is_written() {
    let library = "typealias Direction = float3;
        struct IRect { int left; int right; };
        groupshared float tile[4];
        float along(Direction a, float3 b) { return dot(a, b); }
        func width(rect: IRect) -> float { return rect.right - rect.left; }
        float last(float grid[2][3]);
        float last(float grid[2][3]) { return grid[1][2]; }
        float six() { tile[0] = 6; GroupMemoryBarrierWithGroupSync(); return tile[0]; }
        float edge(float x) { return fwidth(x); }";
    let body =
        "v[0] = along(vec3(1, 2, 3), vec3(4, 5, 6)); v[1] = width(IRect(1, 8)); v[2] = six();
        v[3] = last(float[2][3](float[3](1, 2, 3), float[3](4, 5, 9)));";
    let project = importing(&[
        ("main.comp", &comp("#include <package/lib.h>", body)),
        ("lib.slang", library),
    ]);
    computes_everywhere(&project, &[32.0, 7.0, 6.0, 9.0]);
}

#[test]
fn an_item_that_cannot_be_offered_spoils_no_other() {
    let library = "import lobes;
        struct Layer { Lobe lobe; };
        Texture2D image;
        float shade(Lobe lobe) { return lobe.weight(); }
        float layered(Layer layer) { return layer.lobe.weight(); }
        float tap(int2 offset) { return image.Load(int3(1, 1, 0), offset).r; }
        float six() { Matte matte = { 3 }; return shade(matte); }";
    let lobes = "interface Lobe { float weight(); }\nstruct Matte : Lobe { float gain; float weight() { return gain * 2; } };";
    let project = importing(&[
        (
            "main.wesl",
            &wgsl("import package::lib::six;", "v[0] = six();"),
        ),
        ("lib.slang", library),
        ("lobes.slang", lobes),
    ]);
    computes(&project, &[6.0]);
    for (name, cause) in [
        ("shade", "interface"),
        ("layered", "interface"),
        ("tap", "texel offset"),
    ] {
        project.write(
            "main.wesl",
            wgsl(
                &format!("import package::lib::{name};"),
                &format!("v[0] = {name}();"),
            ),
        );
        project.build().fails(&[&format!("`{name}`"), cause]);
    }
}

#[test]
fn buffers_have_the_types_that_the_source_states() {
    let library = "struct Sun { float power; float4 bands[2]; };
        ConstantBuffer<Sun> sun; StructuredBuffer<Sun> stars; cbuffer Fog { float density; float4x4 turns[2]; };
        float glow(Sun it) { return it.power + it.bands[1].x; }";
    let body = "v[0] = glow(sun); v[1] = glow(stars[1]); v[2] = density; v[3] = turns[1][0][1];";
    let counting = || Vec::from_iter((0..64).map(|it| it as f32));
    for main in [
        ("main.comp", &*comp("#include <package/sky.h>", body)),
        ("main.wesl", &*wgsl("import package::sky::*;", body)),
    ] {
        let project = importing(&[main, ("sky.slang", library)]);
        builds(&project);
        let run = Run::built(&project, "main").named("sun", Resource::Uniform(counting()));
        let run = run
            .named("stars", Resource::ReadOnlyStorage(counting()))
            .named("Fog", Resource::Uniform(counting()));
        // By default a matrix lies column by column, and the importer's columns are Slang's rows.
        run.expect(Via::Vulkan, &[8.0, 32.0, 0.0, 24.0]);
    }
}

#[test]
fn constants_and_enums_are_worked_out() {
    let library = "enum Mode : uint { Near = 3, Far };
        static const float3 UP = float3(0, 1, 0), SUN = normalize(float3(3, 0, 4)), BOTH[2] = { UP, -UP * 2 };
        static const float ROOT = sqrt(16.0); static const int STEPS[] = { 5, 1 << 3 };
        float depth(Mode mode) { return mode == Mode.Far ? 10 : 1; }";
    let body = "v[0] = SUN.z; v[1] = BOTH[1].y; v[2] = ROOT; v[3] = f32(STEPS[1]); v[4] = depth(Mode_Far);";
    computes(
        &importing(&[
            ("main.wesl", &wgsl("import package::lib::*;", body)),
            ("lib.slang", library),
        ]),
        &[0.8, -2.0, 4.0, 8.0, 10.0],
    );
}
