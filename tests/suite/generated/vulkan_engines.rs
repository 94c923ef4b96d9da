//! Bindless sets, buffer addresses, shader groups and device features. `tests/apps/engine` runs them.

use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{generated, project, runs};

const ASH: &str = "generate.ash = true\n";

fn glsl(extensions: &str, text: &str) -> String {
    let lines = extensions
        .split_whitespace()
        .map(|it| format!("#extension GL_{it} : require\n"));
    format!("#version 460\n{}{text}", String::from_iter(lines))
}

fn compute(manifest: &str, extensions: &str, text: &str) -> Project {
    project(
        &format!("{ASH}{manifest}"),
        &[("main.comp", &glsl(extensions, text))],
    )
}

/// The features and extensions in the first `require`.
fn required(project: &Project) -> Vec<String> {
    let text = generated(project);
    let body = text
        .split_once("pub fn require(")
        .unwrap()
        .1
        .split_once('}')
        .unwrap()
        .0;
    let names = body.lines().skip(1).map(|it| {
        it.trim()
            .trim_end_matches(" = vk::TRUE;")
            .trim_end_matches("\");")
    });
    names
        .filter_map(|it| it.rsplit(['.', '"']).next().filter(|it| !it.is_empty()))
        .map(String::from)
        .collect()
}

#[test]
fn a_table_without_a_length_has_one_layout_however_it_is_indexed() {
    let table = "layout(set = 0, binding = 0) uniform sampler2D table[];\n";
    let reader = |include: &str, index: &str| {
        let body = format!(
            "layout(set = 1, binding = 0) buffer Out {{ vec4 texel; uint at; }};\nvoid main() {{ texel = textureLod(table[{index}], vec2(0), 0); }}"
        );
        glsl(
            "EXT_nonuniform_qualifier GOOGLE_include_directive",
            &format!("#include {include}\n{body}"),
        )
    };
    for (name, text, include) in [
        ("heap.h", table.into(), "\"heap.h\""),
        (
            "heap.glsl",
            glsl("EXT_nonuniform_qualifier", table),
            "<package/heap.h>",
        ),
    ] {
        let (fixed, free) = (reader(include, "3"), reader(include, "nonuniformEXT(at)"));
        let manifest = format!(
            "{ASH}bindings.sets = 'shared'\ngenerate.layout.table = {{ variable-count = true }}"
        );
        let project = project(
            &manifest,
            &[(name, &text), ("fixed.comp", &fixed), ("free.comp", &free)],
        );
        let body = "let layout = shared::HeapSet::layout(64);
            assert_eq!((layout.bindings[0].descriptor_count, layout.variable_count), (64, Some(64)));
            let at = shared::HeapSet::INDEX as usize;
            for own in [&fixed::ash::set_layouts(64)[at], &free::ash::set_layouts(64)[at]] {
                assert_eq!(format!(\"{:?}\", (&own.bindings, &own.binding_flags)), format!(\"{:?}\", (&layout.bindings, &layout.binding_flags)));
            }
            let elements = [Default::default(); 2];
            let write = shared::HeapSet::write_table(Default::default(), 5, &elements);
            assert_eq!((write.dst_array_element, write.descriptor_count), (5, 2));";
        runs(&project, body, &["ash"]);
    }
}

#[test]
fn flags_that_vulkan_forbids_are_refused_at_their_line() {
    let shader = "layout(binding = 0) uniform sampler2D table[]; layout(binding = 1) buffer Out { vec4 texel; } result;
        layout(set = 1, binding = 0) uniform In { uint at; } given;
        void main() { result.texel = textureLod(table[given.at], vec2(0), 0); }";
    for (layout, words) in [
        (
            "table.variable-count = true",
            "must be the last binding of set 0, but `result`",
        ),
        ("result.variable-count = true", "without a length"),
        (
            "table.update-after-bind = true\nresult.dynamic-offset = true",
            "`result` has `dynamic-offset`",
        ),
        (
            "result.push = true\ntable.update-after-bind = true",
            "`table` has `update-after-bind`",
        ),
        ("given.push = true\nresult.push = true", "only one such set"),
    ] {
        let project = compute(
            &format!("[generate.layout]\n{layout}"),
            "EXT_nonuniform_qualifier",
            shader,
        );
        project.build().fails(&[words, "spirv-link.toml:3"]);
    }
    let flags = "generate.layout.table = { update-after-bind = true, partially-bound = true }\ngenerate.layout.given.push = true";
    let expected = [
        "shader_sampled_image_array_dynamic_indexing",
        "descriptor_binding_partially_bound",
        "descriptor_binding_sampled_image_update_after_bind",
        "runtime_descriptor_array",
        "VK_KHR_push_descriptor",
    ];
    assert_eq!(
        required(&compute(flags, "EXT_nonuniform_qualifier", shader)),
        expected
    );
}

#[test]
fn arrays_of_two_kinds_at_one_binding_are_mutable_which_vulkano_lacks() {
    let shader = "layout(binding = 0) buffer Out { vec4 texel; } results[]; layout(binding = 0, rgba8) uniform image2D images[];
        void main() { results[0].texel = imageLoad(images[1], ivec2(0)); }";
    let project = compute("", "EXT_nonuniform_qualifier", shader);
    assert!(required(&project).contains(&"VK_EXT_mutable_descriptor_type".into()));
    let body = "use ash::vk::DescriptorType as Type;
        let [set] = main::ash::set_layouts(8);
        assert_eq!((set.bindings[0].descriptor_type, set.mutable_types[0]), (Type::MUTABLE_EXT, &[Type::STORAGE_BUFFER, Type::STORAGE_IMAGE][..]));";
    runs(&project, body, &["ash"]);
    project.edit("spirv-link.toml", "ash", "vulkano");
    project
        .build()
        .fails(&["vulkano has no mutable descriptors"]);
}

#[test]
fn require_has_what_the_code_needs_and_no_more() {
    let out = "layout(binding = 0) buffer Out { float number; uint whole; };";
    for (target, extensions, code, expected) in [
        ("1.2", "", "void main() { number = 1.0; }", ""),
        (
            "1.2",
            "EXT_shader_atomic_float",
            "void main() { atomicExchange(number, 1.0); }",
            "shader_buffer_float32_atomics VK_EXT_shader_atomic_float",
        ),
        (
            "1.2",
            "EXT_shader_atomic_float",
            "shared float sum; void main() { number = atomicAdd(sum, 1.0); }",
            "shader_shared_float32_atomic_add VK_EXT_shader_atomic_float",
        ),
        (
            "1.2",
            "EXT_shader_realtime_clock",
            "void main() { whole = clockRealtime2x32EXT().x; }",
            "shader_device_clock VK_KHR_shader_clock",
        ),
        (
            "1.2",
            "KHR_shader_subgroup_arithmetic EXT_shader_explicit_arithmetic_types EXT_shader_subgroup_extended_types_float16",
            "void main() { number = subgroupAdd(float16_t(number)); }",
            "shader_float16 shader_subgroup_extended_types",
        ),
        (
            "1.1",
            "EXT_shader_explicit_arithmetic_types",
            "void main() { number = float16_t(number) * 2.0hf; }",
            "shader_float16 VK_KHR_shader_float16_int8",
        ),
        (
            "1.2",
            "",
            "layout(binding = 1) uniform In { float x; } all[4]; void main() { number = all[2].x; }",
            "",
        ),
        (
            "1.2",
            "",
            "layout(binding = 1) uniform In { float x; } all[4]; void main() { number = all[whole].x; }",
            "shader_uniform_buffer_array_dynamic_indexing",
        ),
    ] {
        let project = compute(
            &format!("target = 'vulkan{target}'"),
            extensions,
            &format!("{out}{code}"),
        );
        assert_eq!(required(&project).join(" "), expected, "{code}");
    }
    let captured = glsl(
        "",
        "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out float kept; void main() { kept = 1.0; }",
    );
    assert_eq!(
        required(&project(ASH, &[("main.vert", &captured)])),
        ["transform_feedback", "VK_EXT_transform_feedback"]
    );
}

/// A compute shader with `declarations` before its memory model, and `code` in its function.
fn assembled(declarations: &str, code: &str) -> Vec<u8> {
    tools::assemble(&format!(
        "OpCapability Shader\n{declarations}\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 4 1 1
        OpName %gain \"gain\"\nOpDecorate %gain DescriptorSet 0\nOpDecorate %gain Binding 3
        OpDecorate %Gain Block\nOpMemberDecorate %Gain 0 Offset 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%f32 = OpTypeFloat 32\n%Gain = OpTypeStruct %f32
        %pointer = OpTypePointer Uniform %Gain\n%gain = OpVariable %pointer Uniform
        %main = OpFunction %void None %fn\n%start = OpLabel\n%read = OpLoad %Gain %gain\n{code}\nOpReturn\nOpFunctionEnd"
    ))
}

#[test]
fn features_that_are_newer_than_ash_are_chained_all_the_same() {
    let project = project(&format!("{ASH}link.main.inputs = ['main.spv']"), &[]);
    project.write(
        "shaders/main.spv",
        assembled(
            "OpCapability !6024\nOpExtension \"SPV_EXT_replicated_composites\"",
            "",
        ),
    );
    let body = "let mut needs = DeviceNeeds::default();
        main::ash::require(&mut needs);
        assert_eq!(needs.shader_replicated_composites.unwrap().shader_replicated_composites, 1);
        let own = std::ptr::from_ref(needs.shader_replicated_composites.as_ref().unwrap());
        assert_eq!(needs.device_info().p_next, own.cast());";
    runs(&project, body, &["ash"]);
}

#[test]
fn an_instruction_newer_than_the_grammar_is_kept_unless_it_must_be_linked() {
    // No SPIR-V has the capability 60000 or the opcode 60001, so each of them could come one day.
    let module = assembled("OpCapability !60000", "!0x0002EA61 %read");
    let project = project(&format!("{ASH}link.main.inputs = ['main.spv']"), &[]);
    project.write("shaders/main.spv", &module);
    assert!(generated(&project).contains("needed for `capability 60000`"));
    assert!(tools::words(&project.output("main")).contains(&0x0002_EA61));
    assert_eq!(
        project.report()["outputs"]["main"]["bindings"][0]["binding"],
        3
    );
    project.write("shaders/other.frag", "#version 450\nvoid main() {}");
    project.edit("spirv-link.toml", "'main.spv'", "'other.frag', 'main.spv'");
    project.build().fails(&["main.spv", "too new"]);
}

#[test]
fn what_a_shader_reaches_by_address_is_as_long_as_its_stride() {
    let shader = "layout(buffer_reference) buffer Wide { float x; };
        layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Tight { vec4 color; float x; };
        layout(buffer_reference) buffer Cast { uint count; vec2 items[]; };
        layout(push_constant) uniform Push { Wide wide; Tight tight; uvec2 raw; };
        void main() { wide[1].x = tight[1].x + Cast(raw).items[1].x; }";
    let project = compute(
        "",
        "EXT_buffer_reference2 EXT_buffer_reference_uvec2 EXT_scalar_block_layout",
        shader,
    );
    let body = "use main::types::*;
        assert_eq!((size_of::<Wide>(), size_of::<Tight>(), Cast::ITEMS_OFFSET), (16, 20, 8));
        let push = Push { wide: 64.into(), tight: TightAddress::from(100).offset(2), raw: [0; 2] };
        assert_eq!((u64::from(push.wide.offset(1)), push.to_bytes()[8]), (80, 140));";
    runs(&project, body, &["ash"]);

    let library =
        "public struct Link { public Link* next; public float3* points; public float weight; }
        public float weigh(Link* link) { return link[1].weight + link->next->points[1].x; }";
    let slang =
        "import links; struct Push { Link* first; float* sum; }; [[vk::push_constant]] Push push;
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() { *push.sum = weigh(push.first); }";
    let project = super::project(ASH, &[("links.slang", library), ("main.slang", slang)]);
    let body = "use main::types::*;
        let link = Link { next: LinkAddress::from(0).offset(1), points: F32x3Address::from(0).offset(1), ..Default::default() };
        assert_eq!((size_of::<Link>(), link.next.value, link.points.value), (24, 24, 12));
        assert_eq!(Push { first: link.next, sum: F32Address::from(8) }.to_bytes().len(), 16);";
    runs(&project, body, &["ash"]);

    let glsl_user = "#include <package/links.h>
        layout(push_constant) uniform Push { LinkPointer first; }; layout(binding = 0) buffer Out { float sum; };
        void main() { sum = weigh(first); }";
    project.remove("shaders/main.slang");
    project.write("shaders/main.comp", glsl("EXT_buffer_reference", glsl_user));
    project.build().ok();
    tools::assert_valid(&project.output("main"), "vulkan1.2");
}

#[test]
fn sized_constants_and_defined_numbers_reach_rust() {
    let header = "#define LIMIT 64\n#define TWICE (LIMIT * 2u)\n#define SCALE -0.5\n#define NAME other\n#define ADD(a) (a + 1)\n";
    let shader = "#include \"config.h\"
        const uint8_t LAYERS = uint8_t(200); const int16_t DEPTH = -300s; const uint64_t KEY = 1ul << 40; const double THIRD = 0.25lf;
        void main() {}";
    let project = compute(
        "",
        "GOOGLE_include_directive EXT_shader_explicit_arithmetic_types",
        shader,
    );
    project.write("shaders/config.h", header);
    let body = "use main::constants::*;
        assert_eq!((LAYERS, DEPTH, KEY, THIRD), (200_u8, -300_i16, 1_u64 << 40, 0.25_f64));
        assert_eq!((LIMIT, TWICE, SCALE), (64_i32, 128_u32, -0.5_f32));";
    runs(&project, body, &["ash"]);
    assert!(!generated(&project).contains("const NAME"));
}

fn ray_project(groups: &str, inputs: &str) -> Project {
    let stage = |text: &str| glsl("EXT_ray_tracing", text);
    let reads = |ty| {
        stage(&format!(
            "layout(location = 0) rayPayloadInEXT {ty} given; void main() {{ given = {ty}(1); }}"
        ))
    };
    let tracer = stage(
        "layout(binding = 0) uniform accelerationStructureEXT world;
        layout(location = 0) rayPayloadEXT vec3 color; layout(location = 1) rayPayloadEXT float light;
        void main() {
            traceRayEXT(world, 0, 255, 0, 0, 0, vec3(0), 0.0, vec3(1), 1.0, 0);
            traceRayEXT(world, 0, 255, 0, 0, 1, vec3(0), 0.0, vec3(1), 1.0, 1);
        }",
    );
    let (color, light, odd) = (reads("vec3"), reads("float"), reads("ivec2"));
    let files = [
        ("a.rgen", &*tracer),
        ("sky.rmiss", &color),
        ("dark.rmiss", &light),
        ("wall.rchit", &color),
        ("leaf.rchit", &color),
        ("leaf.rahit", &color),
        ("veil.rahit", &light),
        ("odd.rchit", &odd),
    ];
    let inputs = Vec::from_iter(inputs.split(' '));
    project(
        &format!("{ASH}{groups}\nlink.rays.inputs = {inputs:?}"),
        &files,
    )
}

#[test]
fn hit_groups_follow_the_manifest_and_their_stages_must_agree() {
    let inputs = "a.rgen sky.rmiss dark.rmiss wall.rchit leaf.rchit leaf.rahit veil.rahit";
    let groups = |text| format!("generate.hit-groups.rays = {{ {text} }}");
    let body = "use rays::ray_tracing::*;
        assert_eq!([hit::LEAF, hit::WALL, hit::NOTHING, miss::SKY, miss::DARK], [0, 1, 2, 0, 1]);
        assert_eq!((GROUPS[3].closest_hit, GROUPS[3].any_hit, rays::ash::shader_groups().len()), (Some(4), Some(5), 6));";
    runs(
        &ray_project(
            &groups("leaf = ['leaf.rchit', 'leaf.rahit'], wall = ['wall.rchit'], nothing = []"),
            inputs,
        ),
        body,
        &["ash"],
    );
    assert!(generated(&ray_project("", inputs)).contains("list the groups in"));
    for (text, words) in [
        ("wall = ['wal.rchit']", "neither the file nor the name"),
        (
            "wall = ['wall.rchit', 'leaf.rchit']",
            "only one stage of each kind",
        ),
        ("wall = ['wall.rchit', 'veil.rahit']", "ray payloads differ"),
    ] {
        ray_project(&groups(text), inputs)
            .build()
            .fails(&[words, "spirv-link.toml:2"]);
    }
    ray_project(&groups(""), "a.rgen dark.rmiss sky.rmiss")
        .build()
        .fails(&["miss index 0", "dark.rmiss"]);
    ray_project("generate.hit-groups.ray = {}", inputs)
        .build()
        .fails(&["did you mean `rays`?"]);
    ray_project("", "a.rgen odd.rchit")
        .build()
        .fails(&["odd.rchit", "no stage sends"]);
}

#[test]
fn task_payloads_and_push_constants_must_agree_between_stages() {
    let mesh = |members| {
        let text = format!("struct Work {{ {members} }}; taskPayloadSharedEXT Work work;
            layout(triangles, max_vertices = 3, max_primitives = 1) out; void main() {{ SetMeshOutputsEXT(uint(work.count), 0); }}");
        glsl("EXT_mesh_shader", &text)
    };
    let task = glsl(
        "EXT_mesh_shader",
        "struct Work { uint count; }; taskPayloadSharedEXT Work work; void main() { work.count = 1; EmitMeshTasksEXT(1, 1, 1); }",
    );
    project(
        "",
        &[("main.task", &task), ("main.mesh", &mesh("uint count;"))],
    )
    .build()
    .ok();
    project(
        "",
        &[("main.task", &task), ("main.mesh", &mesh("float count;"))],
    )
    .build()
    .fails(&["task payload", "main.mesh"]);

    let vertex = glsl(
        "",
        "layout(push_constant) uniform Push { mat4 model; } push; void main() { gl_Position = push.model[0]; }",
    );
    let fragment = |members| {
        glsl(
            "",
            &format!(
                "layout(push_constant) uniform Push {{ {members} }} push; layout(location = 0) out vec4 pixel; void main() {{ pixel = vec4(push.tint); }}"
            ),
        )
    };
    project(
        "",
        &[
            ("main.vert", &vertex),
            ("main.frag", &fragment("layout(offset = 64) uint tint;")),
        ],
    )
    .build()
    .ok();
    project(
        "",
        &[
            ("main.vert", &vertex),
            ("main.frag", &fragment("uint tint;")),
        ],
    )
    .build()
    .fails(&["push constant", "main.frag", "main.vert"]);
}

#[test]
fn push_constants_of_one_type_must_have_one_layout_in_all_stages() {
    let build = |layout: &str, member: &str, read: &str| {
        let stage = |layout: &str, rest: String| {
            glsl(
                "EXT_scalar_block_layout",
                &format!("layout(push_constant, {layout}) uniform Push {{ {member} }}; {rest}"),
            )
        };
        let vertex = stage(
            "std430",
            format!("void main() {{ gl_Position = vec4({read}); }}"),
        );
        let fragment = stage(
            layout,
            format!("layout(location = 0) out float pixel; void main() {{ pixel = {read}; }}"),
        );
        project("", &[("main.vert", &vertex), ("main.frag", &fragment)]).build()
    };
    build("scalar", "mat4 model;", "model[1].x").ok();
    build("row_major", "mat4 model;", "model[1].x").fails(&["disagree", "row-major"]);
    build("scalar", "mat3 model;", "model[1].x").fails(&["strides are", "12", "main.frag"]);
    build("std140", "float weights[4];", "weights[1]").fails(&["strides are", "main.vert"]);
}

#[test]
fn a_count_must_cover_each_element_that_is_used_by_a_constant_index() {
    let shader = "layout(binding = 0) buffer Slots { float v; } slots[];
        void main() { slots[5].v = slots[2].v; }";
    let build = |layout: &str| {
        compute(
            &format!("generate.layout = {{ {layout} }}"),
            "EXT_nonuniform_qualifier",
            shader,
        )
        .build()
    };
    build("slots.count = 5").fails(&["is 5, but the output `main` uses element 5", "main.comp"]);
    build("slots.count = 6").ok();
    build("slots.count = 1, 'main::slots'.count = 8").ok();
}
