//! What a file with an entry point declares: a move is a warning, and `keep` makes none.

use spirv_link_build::reflect::Slot;
use spirv_link_build::{Input, LinkOptions, link};
use spirv_link_tests::{shorthand, tools};

use super::*;

/// Two stages that put `heights` and `declaration` on binding 0, after a library that puts `fog` there.
fn stages(top: &str, declaration: &str, read: &str) -> Project {
    let vertex = "#version 450\nlayout(binding = 0) uniform sampler2D heights; float thickness();
void main() { gl_Position = textureLod(heights, vec2(thickness()), 0.0); }";
    let fragment = format!(
        "#version 450\nlayout(binding = 0) uniform {declaration};\nlayout(location = 0) out vec4 color; void main() {{ color = {read}; }}"
    );
    let library = "#version 450\nlayout(binding = 0) uniform Fog { float x; } fog; float thickness() { return fog.x; }";
    let manifest = format!("{top}\nlink.main.inputs = ['lib.glsl', 'main.vert', 'main.frag']");
    Project::new(&[
        ("spirv-link.toml", &manifest),
        ("shaders/main.vert", vertex),
        ("shaders/main.frag", &fragment),
        ("shaders/lib.glsl", library),
    ])
}

fn two_images(top: &str) -> Project {
    stages(top, "sampler2D albedo", "texture(albedo, vec2(0))")
}

#[test]
fn a_move_is_a_warning_until_a_policy_is_set() {
    let words = [
        "`albedo` (shaders/main.frag) moves to set 0, binding 2, since `fog`",
        "main.frag:2",
        "lib.glsl:2",
        "`heights`",
    ];
    two_images("").build().exits(0, &words);
    let accepted = two_images("bindings.on-collision = 'next-free'")
        .build()
        .ok()
        .stderr;
    assert!(!accepted.contains("warning"), "{accepted}");
}

#[test]
fn a_librarys_resource_moves_without_one() {
    let project = stages("", "Unused { float y; }", "vec4(1)");
    project.write("spirv-link.toml", "");
    assert!(!project.build().ok().stderr.contains("warning"));
    assert_slots(&project, "main", &[("heights", 0, 0), ("fog", 0, 1)]);
}

#[test]
fn keep_makes_aliases_of_the_shaders_resources_and_moves_the_librarys() {
    let project = two_images("bindings.on-collision = 'keep'\ngenerate.ash = true");
    assert!(!project.build().ok().stderr.contains("warning"));
    tools::assert_valid(&project.output("main"), "vulkan1.2");
    assert_slots(
        &project,
        "main",
        &[("albedo", 0, 0), ("heights", 0, 0), ("fog", 0, 1)],
    );
}

#[test]
fn keep_refuses_what_one_descriptor_cannot_serve() {
    let keep = "bindings.on-collision = 'keep'\n";
    stages(keep, "Tint { vec4 rgb; } tint", "tint.rgb")
        .build()
        .fails(&["`heights`", "`tint`", "not of one kind"]);
    two_images(&format!("{keep}target = 'wgpu'"))
        .build()
        .fails(&["`heights`", "`albedo`", "wgpu has no aliases"]);
    let pinned = stages(
        &format!("{keep}bindings.pin.albedo = {{ set = 0, binding = 0 }}"),
        "sampler2D albedo",
        "texture(albedo, vec2(0))",
    );
    pinned.edit("shaders/main.frag", "binding = 0", "binding = 3");
    pinned.build().fails(&["`heights`", "`albedo`", "a pin"]);
}

#[test]
fn link_takes_pins_and_its_reflection_tells_of_the_move() {
    let module =
        shorthand::module("uniform %light 0 1; compute %main; %x = read %light; put 0 %x; end");
    let inputs = [Input::from_bytes("a.spv", &module).unwrap()];
    let mut options = LinkOptions::default();
    options.pin("light", 2, 5);
    let reflection = link(&inputs, &options).unwrap().module.reflect().unwrap();
    let light = &reflection.bindings[1];
    assert_eq!(
        (light.set, light.binding, light.declared),
        (2, 5, Slot { set: 0, binding: 1 })
    );
    assert_eq!(light.moved_because.as_deref(), Some("pinned"));
    let error = link(&inputs, options.pin_constant("absent", 1)).unwrap_err();
    assert!(error.to_string().contains("the pin `absent` names nothing"));
}
