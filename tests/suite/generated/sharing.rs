//! `sets = "shared"`: where each resource goes, and which layouts are one.

use spirv_link_build::Builder;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{WGPU, generated, kernel, project, runs};

const SHARED: &str = "bindings.sets = 'shared'\n";

fn uniform(name: &str) -> String {
    format!("@group(0) @binding(0) var<uniform> {name}: f32;")
}

/// A kernel that adds up the uniforms of these modules.
fn adding(modules: &[&str]) -> String {
    let sum = String::from_iter(modules.iter().map(|it| format!(" + package::{it}::{it}")));
    kernel(
        "@group(0) @binding(0) var<storage, read_write> v: f32;",
        &format!("v = 0.0{sum};"),
    )
}

fn with_modules(manifest: &str, modules: &[&str], files: &[(&str, &str)]) -> Project {
    let project = project(manifest, files);
    modules
        .iter()
        .for_each(|it| project.write(format!("shaders/{it}.wesl"), uniform(it)));
    project
}

/// Builds, and gives `name set.binding` for each resource.
#[track_caller]
fn slots(project: &Project, output: &str) -> String {
    project.build().ok();
    let bindings = project.report()["outputs"][output]["bindings"].take();
    let shown = bindings.as_array().unwrap().iter().map(|it| {
        format!(
            "{} {}.{}",
            it["name"].as_str().unwrap(),
            it["set"],
            it["binding"]
        )
    });
    Vec::from_iter(shown).join(", ")
}

#[test]
fn each_library_has_one_set_in_every_output_and_the_shaders_own_give_way() {
    for (target, via) in [(WGPU, Via::Wgpu), ("generate.ash = true\n", Via::Vulkan)] {
        let files = [
            ("a.wesl", &*adding(&["lamp", "view"])),
            ("b.wesl", &adding(&["view"])),
        ];
        let project = with_modules(&format!("{target}{SHARED}"), &["lamp", "view"], &files);
        assert!(!project.build().ok().stderr.contains("warning"));
        assert_eq!(slots(&project, "a"), "view 0.0, lamp 1.0, v 2.0");
        assert_eq!(slots(&project, "b"), "view 0.0, v 1.0");
        Run::built(&project, "a")
            .uniform("lamp", 2.0)
            .uniform("view", 3.0)
            .expect(via, &[5.0]);
        assert_eq!(project.rebuild(), (0, 0));

        // An edit of one output moves what another has.
        project.write("shaders/b.wesl", adding(&["lamp"]));
        assert_eq!(slots(&project, "a"), "lamp 0.0, view 1.0, v 2.0");
        project.assert_as_if_clean();
        project.edit("spirv-link.toml", SHARED, "");
        assert_eq!(slots(&project, "b"), "v 0.0, lamp 0.1");
    }
}

#[test]
fn glsl_libraries_and_headers_are_shared_with_their_split_samplers() {
    let library = "#version 450\nlayout(binding = 0) uniform sampler2D map; layout(binding = 1) uniform Lamp { float power; };
        float lit() { return power * textureLod(map, vec2(0), 0).x; } float dim() { return power; }";
    let shader = |call: &str| {
        format!(
            "#version 450\n#include \"frame.h\"\nfloat {call}; layout(binding = 1) buffer V {{ float v; }}; void main() {{ v = {call} + time; }}"
        )
    };
    let files = [
        ("lamp.glsl", library),
        (
            "frame.h",
            "layout(binding = 2) uniform Frame { float time; };",
        ),
        ("a.comp", &shader("lit()")),
        ("b.comp", &shader("dim()")),
    ];
    let project = project(&format!("{WGPU}{SHARED}"), &files);
    assert_eq!(
        slots(&project, "a"),
        "map 0.0, Lamp 0.1, map_sampler 0.2, Frame 1.2, V 2.1"
    );
    assert_eq!(slots(&project, "b"), "Lamp 0.1, Frame 1.2, V 2.1");
    Run::built(&project, "a")
        .uniform("Lamp", 2.0)
        .uniform("Frame", 3.0)
        .expect(Via::Wgpu, &[5.0]);
    runs(
        &project,
        "assert_eq!([shared::LampGroup::layout_entries().len(), shared::LampGroupWithoutMap::layout_entries().len()], [3, 1]);",
        &["wgpu"],
    );

    project.edit(
        "spirv-link.toml",
        SHARED,
        &format!("{SHARED}generate.layout.map.always-bound = true"),
    );
    runs(
        &project,
        "assert_eq!(b::wgpu::BindGroup0::layout_entries(), a::wgpu::BindGroup0::layout_entries());",
        &["wgpu"],
    );
}

#[test]
fn libraries_of_one_set_are_packed_when_four_sets_are_too_few() {
    let modules = ["a1", "a2", "a3", "a4"];
    let project = with_modules(
        &format!("{WGPU}{SHARED}"),
        &modules,
        &[("main.wesl", &adding(&modules))],
    );
    assert_eq!(
        slots(&project, "main"),
        "a1 0.0, a2 0.1, a3 0.2, a4 0.3, v 1.0"
    );
    assert!(generated(&project).contains("pub struct A1A2A3A4Group"));
    for (set, name) in modules.iter().enumerate() {
        project.edit(
            &format!("shaders/{name}.wesl"),
            "group(0)",
            &format!("group({set})"),
        );
    }
    project.build().exits(0, &["`v` of `main` moves to set 4"]);
}

#[test]
fn a_pinned_image_is_not_forced_on_the_pass_that_draws_it() {
    let map = "@group(1) @binding(0) var shadow_map: texture_depth_2d;";
    let files = [
        ("cast.wgsl", &*kernel(&uniform("view"), "_ = view;")),
        (
            "lit.wgsl",
            &kernel(&(uniform("view") + map), "_ = view; _ = shadow_map;"),
        ),
    ];
    let pins = "bindings.pin = { view = { set = 0, binding = 0 }, shadow_map = { set = 0, binding = 1 } }\n";
    let lengths = |counts| {
        format!(
            "assert_eq!([cast::wgpu::BindGroup0::layout_entries().len(), lit::wgpu::BindGroup0::layout_entries().len()], {counts:?});"
        )
    };
    runs(
        &project(&format!("{WGPU}{pins}{SHARED}"), &files),
        &lengths([1, 2]),
        &["wgpu"],
    );
    runs(
        &project(&format!("{WGPU}{pins}"), &files),
        &lengths([2, 2]),
        &["wgpu"],
    );
}

#[test]
fn what_is_kept_or_pinned_by_a_table_stays_and_the_library_moves_everywhere() {
    let files = [
        ("a.wesl", &*adding(&["view"])),
        ("b.wesl", &adding(&["view"])),
    ];
    for key in ["on-collision = 'keep'", "pin.v = { set = 0, binding = 0 }"] {
        let manifest =
            format!("{SHARED}discover = true\nlink.a = {{ inputs = ['a.wesl'], bindings.{key} }}");
        let project = with_modules(&manifest, &["view"], &files);
        assert_eq!(
            [slots(&project, "a"), slots(&project, "b")],
            ["v 0.0, view 1.0"; 2]
        );
    }
    let manifest = "link.a = { inputs = ['a.wesl'], bindings.sets = 'shared' }";
    with_modules(manifest, &["view"], &files)
        .build()
        .fails(&["`sets` holds for all outputs"]);
}

#[test]
fn a_pass_runs_once_on_the_final_slots_and_a_failure_writes_no_others() {
    let project = with_modules(
        SHARED,
        &["view"],
        &[
            ("a.wesl", &adding(&["view"])),
            ("b.wesl", &kernel("fn lost();", "lost();")),
        ],
    );
    project.build().fails(&["`lost()`"]);
    assert!(!project.out_dir().join("a.spv").exists());
    project.remove("shaders/b.wesl");
    let (sender, seen) = std::sync::mpsc::channel();
    let builder = Builder::new()
        .manifest(project.dir())
        .out_dir(project.out_dir());
    builder
        .pass("look", move |_, module| {
            Ok(sender.send(module.reflect()?.bindings[1].set)?)
        })
        .run()
        .unwrap();
    assert_eq!(Vec::from_iter(seen.try_iter()), [1]);
}

#[test]
fn an_edit_links_once_unless_it_changes_where_resources_go() {
    let files = [
        ("a.wesl", &*adding(&["lamp", "view"])),
        ("b.wesl", &adding(&["view"])),
    ];
    let project = with_modules(&format!("{WGPU}{SHARED}"), &["lamp", "view"], &files);
    let links = || {
        let log = tools::run(project.build_command().env("SPIRV_LINK_LOG", "1"))
            .ok()
            .stderr;
        log.matches("link a: ").count()
    };
    assert_eq!(links(), 2);
    project.edit("shaders/a.wesl", "0.0", "1.0");
    assert_eq!(links(), 1);
    project.assert_as_if_clean();

    // The last moves no longer fit: `v` is declared where it used to be moved to, and then on a library's slot.
    for (old, new) in [
        ("@group(0)", "@group(2)"),
        ("@group(2)", "@group(1)"),
        ("@binding(0)", "@binding(3)"),
    ] {
        project.edit("shaders/a.wesl", old, new);
        project.build().ok();
        project.assert_as_if_clean();
    }
}

#[test]
fn outputs_with_one_interface_share_its_items_and_keep_their_own_code() {
    let main = "#version 450
        #define COMMON 7
        const int OWN = GAIN;
        layout(local_size_x_id = 0, local_size_y = ROWS) in;
        layout(constant_id = 1) const float scale = 1.0;
        layout(binding = 0) buffer Results { float v; };
        void main() { v = scale * GAIN; }";
    let manifest = "generate.ash = true
        [link.main]
        inputs = ['main.comp']
        variants = { a = { GAIN = 2, ROWS = 1 }, b = { GAIN = 3, ROWS = 1 }, c = { GAIN = 3, ROWS = 4 } }";
    let project = project(manifest, &[("main.comp", main)]);
    let text = generated(&project);
    let counts = [
        "pub struct Set0",
        "pub const RESULTS",
        "pub const COMMON",
        "pub struct Overrides",
    ]
    .map(|it| text.matches(it).count());
    assert_eq!(counts, [1, 1, 1, 2]);
    let body = "assert_eq!([main_a::constants::OWN, main_b::constants::OWN, main_c::constants::OWN, main_c::constants::COMMON], [2, 3, 3, 7]);
        assert_eq!(main_b::Overrides::default().entry_main().workgroup_size, [1, 1, 1]);
        assert_eq!(main_c::Overrides::default().entry_main().workgroup_size, [1, 4, 1]);
        assert_eq!((main_c::bindings::RESULTS.binding, main_c::ash::set0_bindings().len(), main_c::ash::OwnSet::INDEX), (0, 1, 0));
        assert_eq!(main_b::ash::shader_module_info().p_code, main_b::words().as_ptr());
        assert_ne!(main_a::words(), main_b::words());";
    runs(&project, body, &["ash"]);
}
