//! Reflection, as `inspect` prints it.

use serde_json::{Value, json};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools::{self, Ran};

fn inspect(module: &[u8], flags: &[&str]) -> Ran {
    let project = Project::new(&[]);
    project.write("in.spv", module);
    project.run(&[&["inspect", "in.spv"], flags].concat())
}

fn compile(stage: &str, env: &str, code: &str) -> Vec<u8> {
    let code = format!("#version 460\n{code}\n");
    tools::glslang(&code, stage, &["--target-env", env])
}

#[track_caller]
fn reflect(module: &[u8]) -> Value {
    serde_json::from_slice(&inspect(module, &["--json"]).ok().stdout).unwrap()
}

/// The values at these JSON pointers, for each item of `list`.
fn pick(list: &Value, pointers: &[&str]) -> Value {
    let row = |item: &Value| -> Value {
        let at = |pointer: &&str| item.pointer(pointer).cloned().unwrap_or_default();
        pointers.iter().map(at).collect()
    };
    list.as_array().unwrap().iter().map(row).collect()
}

fn type_of<'a>(all: &'a Value, holder: &Value) -> &'a Value {
    &all["types"][holder["type"].as_u64().unwrap() as usize]
}

#[test]
fn every_kind_of_descriptor() {
    let code = "
        #extension GL_EXT_ray_query : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform samplerShadow less;
        layout(binding = 1) uniform textureCubeArray shadows;
        layout(binding = 2) uniform usampler2DMS samples[2][3];
        layout(binding = 3, rgba16f) writeonly uniform image3D volume;
        layout(binding = 4) uniform isamplerBuffer texels;
        layout(binding = 5, r32ui) readonly uniform uimageBuffer ids;
        layout(binding = 6) uniform Camera { vec4 eye; };
        layout(binding = 7) readonly buffer Meshes { vec4 corner; } meshes[];
        layout(binding = 8) buffer Mixed { readonly float given; float kept; } mixed;
        layout(binding = 9, input_attachment_index = 2) uniform subpassInput below;
        layout(set = 1, binding = 0) uniform accelerationStructureEXT world;
        layout(set = 1, binding = 1) uniform sampler2D unused;
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, world, 0, 255, vec3(0), 0, vec3(1), 1);
            mixed.kept = texture(samplerCubeArrayShadow(shadows, less), eye, 0.5);
            imageStore(volume, ivec3(0), texelFetch(samples[1][2], ivec2(0), 0) + subpassLoad(below)
                + texelFetch(texels, 0) + imageLoad(ids, 0) + meshes[int(eye.x)].corner);
        }";
    let all = reflect(&compile("frag", "vulkan1.2", code));
    let keys = [
        "/name",
        "/kind",
        "/count",
        "/access",
        "/image/dimension",
        "/image/sampled_type",
    ];
    let expected = json!([
        ["less", "sampler", 1, "read", null, null],
        ["shadows", "sampled-image", 1, "read", "cube", "f32"],
        ["samples", "combined-image-sampler", 6, "read", "2d", "u32"],
        ["volume", "storage-image", 1, "write", "3d", "f32"],
        ["texels", "uniform-texel-buffer", 1, "read", "buffer", "i32"],
        ["ids", "storage-texel-buffer", 1, "read", "buffer", "u32"],
        ["Camera", "uniform-buffer", 1, "read", null, null],
        ["meshes", "storage-buffer", 0, "read", null, null],
        ["mixed", "storage-buffer", 1, "read-write", null, null],
        ["below", "input-attachment", 1, "read", "subpass", "f32"],
        ["world", "acceleration-structure", 1, "read", null, null],
    ]);
    let bindings = &all["bindings"];
    assert_eq!(pick(bindings, &keys), expected);
    assert_eq!(bindings[0]["sampling"], "comparison");
    assert_eq!(bindings[1]["image"]["arrayed"], true);
    assert_eq!(bindings[2]["image"]["multisampled"], true);
    assert_eq!(bindings[3]["image"]["format"], "Rgba16f");
    assert_eq!(bindings[9]["input_attachment_index"], 2);
    assert_eq!(bindings[10]["declared"], json!({ "set": 1, "binding": 0 }));
}

#[test]
fn sizes_offsets_and_strides() {
    let code = "
        layout(constant_id = 0) const int N = 2;
        struct Item { vec3 v; float f; vec2 w; };
        layout(binding = 0) buffer Block {
            float a; mat3 m; layout(row_major) mat2x4 rows[2]; dvec2 d; float n[N * 2]; Item items[];
        };
        void main() { a = 1; }";
    // The first has a `BufferBlock`.
    for env in ["vulkan1.0", "vulkan1.3"] {
        let all = reflect(&compile("comp", env, code));
        assert_eq!(all["bindings"][0]["kind"], "storage-buffer");
        let block = type_of(&all, &all["bindings"][0]);
        let members = block["members"].as_array().unwrap().iter();
        let facts = members.map(|member| {
            let ty = type_of(&all, member);
            json!([
                member["name"],
                member["offset"],
                ty["size"],
                ty["stride"],
                ty["length"]
            ])
        });
        let expected = json!([
            ["a", 0, 4, null, null],
            ["m", 16, 48, 16, null],
            ["rows", 64, 64, 32, 2],
            ["d", 128, 16, null, null],
            ["n", 144, 16, 4, 4],
            ["items", 160, 0, 32, null],
        ]);
        assert_eq!(facts.collect::<Value>(), expected);
        assert_eq!(block["size"], 160);
    }
}

#[test]
fn constants_and_workgroup_sizes() {
    let code = "
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 8, local_size_y = 4, local_size_y_id = 9) in;
        layout(constant_id = 0) const bool ON = true;
        layout(constant_id = 1) const int64_t LOW = -5000000000l;
        layout(constant_id = 2) const float TENTH = 0.1;
        layout(constant_id = 3) const float16_t HALF = -1.5hf;
        layout(constant_id = 4) const int16_t SHORT = -2s;
        layout(push_constant) uniform Push { layout(offset = 32) vec3 tint; } push;
        shared float sink;
        void main() { sink = float(ON) + float(LOW) + TENTH + HALF + SHORT + push.tint.x; }";
    // The first has a `WorkgroupSize` constant, the second `LocalSizeId`.
    for env in ["vulkan1.1", "vulkan1.3"] {
        let all = reflect(&compile("comp", env, code));
        let sizes = pick(
            &all["entry_points"],
            &["/workgroup_size", "/workgroup_size_ids"],
        );
        assert_eq!(sizes, json!([[[8, 4, 1], [null, 9, null]]]));
        let expected = json!([
            [0, "bool", true],
            [1, "i64", -5_000_000_000_i64],
            [2, "f32", 0.1],
            [3, "f16", -1.5],
            [4, "i16", -2],
            [9, "u32", 4],
        ]);
        assert_eq!(
            pick(&all["spec_constants"], &["/id", "/scalar", "/default"]),
            expected
        );
        let pushed = pick(
            &all["push_constants"],
            &["/name", "/offset", "/size", "/stages"],
        );
        assert_eq!(pushed, json!([["push", 32, 12, ["compute"]]]));
    }
}

#[test]
fn a_resource_is_visible_to_the_stages_that_reach_it() {
    let code = "
        @group(0) @binding(0) var<uniform> both: vec4f;
        @group(0) @binding(1) var<uniform> deep: vec4f;
        fn inner() -> vec4f { return deep; }
        @vertex fn place() -> @builtin(position) vec4f { return both; }
        @fragment fn paint() -> @location(0) vec4f { return both + inner(); }";
    let project = Project::new(&[("shaders/main.wgsl", code)]);
    project.build().ok();
    let expected = json!([[0, ["vertex", "fragment"]], [1, ["fragment"]]]);
    for all in [
        project.report()["outputs"]["main"].clone(),
        reflect(&project.output("main")),
    ] {
        assert_eq!(pick(&all["bindings"], &["/binding", "/stages"]), expected);
    }
}

#[test]
fn a_block_may_point_to_itself() {
    let code = "
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { float value; Node next; };
        layout(push_constant) uniform Push { Node first; };
        void main() { first.next.value = 1; }";
    let text = inspect(&compile("comp", "vulkan1.2", code), &[])
        .ok()
        .text();
    assert!(text.contains("Struct Node, 16 bytes"), "{text}");
    assert!(text.contains("next   ptr<Node>"), "{text}");
}

#[test]
fn the_table() {
    let code = "
        layout(set = 1, binding = 2) uniform Camera { mat4 view; float planes[2]; } camera;
        layout(binding = 0) uniform sampler2DArray heights;
        layout(constant_id = 3) const float SCALE = 2;
        layout(location = 1) in vec3 position;
        layout(location = 0, component = 2) out float depth;
        void main() { gl_Position = camera.view * texture(heights, position); depth = SCALE; }";
    let expected = "\
Entry points
  NAME  STAGE   WORKGROUP
  main  vertex

Interface of main (vertex)
  WAY  LOCATION  NAME      TYPE
  in   1         position  vec3<f32>
  out  0.2       depth     f32

Bindings
  SET  BINDING  NAME     KIND                    COUNT  ACCESS  STAGES  TYPE
  0    0        heights  combined-image-sampler  1      read    vertex  2d array f32
  1    2        camera   uniform-buffer          1      read    vertex  Camera

Specialization constants
  ID  NAME   TYPE  DEFAULT
  3   SCALE  f32   2.0

Struct Camera, 96 bytes
  OFFSET  SIZE  STRIDE  NAME    TYPE
  0       64    16      view    mat4x4<f32>
  64      32    16      planes  array<f32, 2>
";
    assert_eq!(
        inspect(&compile("vert", "vulkan1.0", code), &[])
            .ok()
            .text(),
        expected
    );
}

#[test]
fn a_library_shows_its_imports_and_exports() {
    let manifest = "[link.lib]
        inputs = ['lib.wgsl']
        create-library = true
        allow-partial-linkage = true";
    let code = "fn gain() -> f32; fn scale(v: vec3f) -> vec3f { return v * gain(); }";
    let project = Project::new(&[("spirv-link.toml", manifest), ("shaders/lib.wgsl", code)]);
    project.build().ok();
    let all = reflect(&project.output("lib"));
    assert_eq!(
        pick(&all["imports"], &["/signature"]),
        json!([["gain() -> f32"]])
    );
    assert_eq!(pick(&all["exports"], &["/name"]), json!([["scale"]]));
}

#[test]
fn bad_input_and_bad_usage() {
    let module = compile("comp", "vulkan1.0", "void main() {}");
    for bytes in [&module[..module.len() - 4], b"", b"not SPIR-V at all..."] {
        inspect(bytes, &[]).fails(&["in.spv"]);
    }
    inspect(&module, &["second.spv"]).exits(2, &["one file"]);
    inspect(&module, &["--jsno"]).exits(2, &["--jsno"]);
    Project::new(&[])
        .run(&["inspect", "none.spv"])
        .fails(&["none.spv"]);
}
