//! What permutations cost, and what is refused. `tests/apps` runs some.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;

use super::{WGPU, generated, kernel, project, runs};

const AXES: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

/// Each axis adds a resource. The vertex stage reads one axis, and the library another.
fn sixty_four() -> Project {
    let axes = AXES.map(|it| format!("{it} = [false, true]")).join(", ");
    let manifest = format!(
        "{WGPU}generate.ash = true\n[link.main]\ninputs = ['main.*']\npermutations = {{ {axes} }}"
    );
    let blocks = AXES
        .map(|it| {
            format!(
                "@if({it}) @group(0) @binding({}) var<uniform> of_{it}: f32;",
                it.as_bytes()[0]
            )
        })
        .concat();
    let sums = AXES
        .map(|it| format!("@if({it}) {{ sum += of_{it}; }}"))
        .concat();
    let fragment = format!(
        "{blocks} @fragment fn paint() -> @location(0) vec4f {{ var sum = package::lib::base(); {sums} return vec4(sum); }}"
    );
    let vertex = "#version 450\n#include \"corner.h\"\nvoid main() { gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, DEPTH, 1.0); }";
    let files = [
        ("main.wesl", &*fragment),
        ("main.vert", vertex),
        (
            "corner.h",
            "#if A\n#define DEPTH 0.5\n#else\n#define DEPTH 0.25\n#endif",
        ),
        (
            "lib.glsl",
            "#version 450\nfloat base() { return B ? 100.0 : 200.0; }",
        ),
    ];
    project(&manifest, &files)
}

#[test]
fn each_file_is_compiled_once_for_what_it_reads_and_the_rust_stays_small() {
    let project = sixty_four();
    assert_eq!(project.rebuild(), (64 + 2 + 2, 64));
    assert!(generated(&project).len() < 100_000);
    let run = Run::built(&project, "main_1_1_0_0_0_1")
        .uniform("of_A", 1.0)
        .uniform("of_B", 2.0)
        .uniform("of_F", 4.0);
    run.expect(Via::Wgpu, &[107.0]);
    Run::built(&project, "main_0_0_0_0_0_0").expect(Via::Wgpu, &[200.0]);
    let body = "let key = main::Key { c: true, e: true, ..Default::default() };
        assert!(main::wgpu::BindGroup0::layout_entries(key).iter().map(|it| it.binding).eq([main::bindings::OF_C.binding, main::bindings::OF_E.binding]));
        assert_eq!((main::Key::COUNT, key.index(), main::ash::set0_bindings(key).len()), (64, 10, 2));";
    runs(&project, body, &["wgpu", "ash"]);

    project.edit("shaders/lib.glsl", "B ?", "B && C ?");
    assert_eq!(project.rebuild().0, 4);
    Run::built(&project, "main_0_1_0_0_0_0")
        .uniform("of_B", 2.0)
        .expect(Via::Wgpu, &[202.0]);
}

#[test]
fn a_name_that_is_pasted_or_hidden_in_a_conditional_header_still_counts_as_read() {
    let manifest = "[link.main]\ninputs = ['main.comp']\npermutations = { OUTER = [false, true], INNER = [1, 2] }";
    let main = |code: &str| {
        format!(
            "#version 450\nlayout(binding = 0) buffer V {{ float v; }};\n{code}\nvoid main() {{ v = VALUE; }}"
        )
    };
    for code in [
        "#if OUTER\n#include \"inner.h\"\n#else\n#define VALUE 0\n#endif",
        "#define JOIN(a, b) a ## b\n#define VALUE JOIN(IN, NER)",
        "#define VALUE IN\\\nNER",
    ] {
        let project = project(
            manifest,
            &[
                ("main.comp", &main(code)),
                ("inner.h", "#define VALUE INNER"),
            ],
        );
        project.build().ok();
        for value in [1_u8, 2] {
            Run::built(&project, &format!("main_1_{value}")).expect(Via::Vulkan, &[value.into()]);
        }
    }
}

#[test]
fn equal_modules_are_embedded_once_and_vertex_inputs_may_differ() {
    let code =
        "struct Vertex { @location(0) place: vec4f, @if(MODE_SKINNED) @location(1) weight: f32 }
        @vertex fn main(it: Vertex) -> @builtin(position) vec4f { return it.place; }";
    let manifest = format!(
        "{WGPU}[link.main]\ninputs = ['main.wesl']\npermutations.MODE = ['rigid', 'far_away', 'skinned']"
    );
    let project = project(&manifest, &[("main.wesl", code)]);
    assert!(!project.build().ok().stderr.contains("warning"));
    assert_eq!(
        ["include_bytes!", "include_str!"].map(|it| generated(&project).matches(it).count()),
        [2, 2]
    );
    let body = "assert!(main::Key::all().map(|key| main::wgpu::vertex_buffers(key)[0].as_ref().unwrap().array_stride).eq([16, 16, 20]));
        assert_eq!(main::vertex::buffers::VertexModeSkinned::SIZE, 20);
        assert_eq!(main::wgsl(main::Key { mode: main::Mode::FarAway }).as_ptr(), main::wgsl(Default::default()).as_ptr());";
    runs(&project, body, &["wgpu"]);
}

#[test]
fn what_cannot_be_a_table_of_permutations_is_refused_at_its_line() {
    let many = Vec::from_iter((0..64).map(|it| format!("A{it} = [false, true]"))).join(", ");
    for (keys, words) in [
        (
            &*format!("permutations = {{ {many} }}"),
            "over 4096 permutations",
        ),
        ("permutations = {}", "no axis"),
        ("permutations.A = []", "no values"),
        ("permutations.A = [1, true]", "only numbers"),
        ("permutations.A = ['low', 'LOW']", "twice"),
        ("permutations.A = ['a\"b']", "ASCII letters"),
        (
            "permutations = { A = ['b'], A_B = [true] }",
            "sets `A_B` twice",
        ),
        (
            "skip = [{ A = 2 }]\npermutations.A = [1]",
            "`2` is no value of `A`",
        ),
        (
            "skip = [{ B = 1 }]\npermutations.A = [1]",
            "unknown key `B`",
        ),
        (
            "skip = [{ A = 1 }]\npermutations.A = [1]",
            "leaves no permutation",
        ),
        ("skip = []", "needs `permutations`"),
        ("permutations.A = [1]\nvariants.a = {}", "no `variants`"),
    ] {
        let project = project(
            &format!("[link.main]\ninputs = ['main.wesl']\n{keys}"),
            &[("main.wesl", &kernel("", ""))],
        );
        project.build().fails(&[words, "spirv-link.toml:3"]);
    }
    let code = kernel("@if(A) @compute @workgroup_size(1) fn other() {}", "");
    let project = project(
        "link.main = { inputs = ['main.wesl'], permutations = { A = [false, true], UNREAD = [1] } }",
        &[("main.wesl", &code)],
    );
    project
        .build()
        .exits(0, &["no source mentions the define `UNREAD`"]);
}

#[test]
fn a_long_axis_has_its_features_in_sources_headers_and_modules() {
    let names = Vec::from_iter((0..40).map(|it| format!("'m{it}'"))).join(", ");
    let table = |name, input| {
        format!("[link.{name}]\ninputs = ['{input}']\npermutations = {{ KIND = [{names}] }}\n")
    };
    let glsl = "#version 450
        #include \"kinds.h\"
        layout(binding = 0) buffer Results { float v; };
        void main() { v = OF_HEADER + (KIND_M2 ? 10 : 0); }";
    let header = "#if KIND == KIND_M7\n#include \"seven.h\"\n#else\n#define OF_HEADER 1\n#endif";
    let wesl = kernel(
        "@group(0) @binding(0) var<storage, read_write> v: f32;",
        "v = package::lib::get();",
    );
    let files = [
        ("main.comp", glsl),
        ("kinds.h", header),
        ("seven.h", "#define OF_HEADER (KIND_M7 && !KIND_M8 ? 7 : 0)"),
        ("main.wesl", &wesl),
        (
            "lib.wesl",
            "fn get() -> f32 { @if(KIND_M39) { return 39.0; } @else { return 1.0; } }",
        ),
    ];
    let project = project(
        &(table("g", "main.comp") + &table("w", "main.wesl")),
        &files,
    );
    assert!(!project.build().ok().stderr.contains("warning"));
    for (output, value) in [
        ("g_m0", 1.0),
        ("g_m2", 11.0),
        ("g_m7", 7.0),
        ("w_m38", 1.0),
        ("w_m39", 39.0),
    ] {
        Run::built(&project, output).expect(Via::Vulkan, &[value]);
    }
    project.edit("spirv-link.toml", "'m7', 'm8'", "'m8', 'm7'");
    project.build().ok();
    project.assert_as_if_clean();
}
