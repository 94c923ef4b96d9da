//! A resource belongs to its module if that keeps it private, and is otherwise shared.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;

use super::super::{MANIFEST, builds, comp, lib, project, set_target, wgsl};
use super::{assert_bindings, importing};

#[test]
fn private_resources_of_two_modules_are_two_resources() {
    let wesl =
        "@group(0) @binding(1) private var<uniform> power: f32; fn NAME() -> f32 { return power; }";
    let plain =
        "@group(0) @binding(1) var<uniform> _power: f32; fn NAME() -> f32 { return _power; }";
    let glsl = lib(
        "layout(binding = 1) uniform Power { float value; } _power; float NAME() { return _power.value; }",
    );
    let body = "v[0] = bloom(); v[1] = blur();";
    let importers = [
        (
            "main.wesl",
            wgsl("import package::{bloom::bloom, blur::blur};", body),
        ),
        (
            "main.comp",
            comp(
                "#include <package/bloom.h>\n#include <package/blur.h>",
                body,
            ),
        ),
    ];
    for (extension, module) in [("wesl", wesl), ("wgsl", plain), ("glsl", &glsl)] {
        for (name, main) in &importers {
            let project = importing(&[(name, main)]);
            for name in ["bloom", "blur"] {
                project.write(format!("{name}.{extension}"), module.replace("NAME", name));
            }
            for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
                set_target(&project, target);
                assert!(!project.build().ok().stderr.contains("warning"));
                let fill = |value| Resource::Uniform(vec![value; 4]);
                let run = Run::built(&project, "main")
                    .bind(0, 1, fill(3.0))
                    .bind(0, 2, fill(4.0));
                run.expect(via, &[3.0, 4.0]);
            }
        }
    }
}

#[test]
fn a_private_resource_is_one_for_all_stages_that_import_its_module() {
    let project = Project::new(&[
        (
            "shaders/main.vert",
            "#version 450\n#include <package/fog.h>\nvoid main() { gl_Position = vec4(fog()); }",
        ),
        (
            "shaders/main.wesl",
            "import package::fog::fog; @fragment fn paint() -> @location(0) vec4f { return vec4(fog()); }",
        ),
        (
            "shaders/fog.wesl",
            "@group(0) @binding(0) private var<uniform> power: f32; fn fog() -> f32 { return power; }",
        ),
    ]);
    for manifest in ["", "target = 'wgpu'"] {
        project.write(MANIFEST, manifest);
        builds(&project);
        assert_bindings(&project, &[("power", 0)]);
    }
}

#[test]
fn a_texture_stays_one_resource_if_only_one_file_compares() {
    let texture = "layout(binding = 1) uniform texture2D depths;";
    let compares = "layout(binding = 2) uniform samplerShadow less;
        float lit() { return textureLod(sampler2DShadow(depths, less), vec3(0.5, 0.5, 0.25), 0.0); }";
    let fetches = "float fetch(texture2D it) { return texelFetch(it, ivec2(0), 0).r; } float depth() { return fetch(depths); }";
    let start = format!(
        "#extension GL_EXT_samplerless_texture_functions : require\n{texture} float lit(); float depth();"
    );
    for (own, other) in [(compares, fetches), (fetches, compares)] {
        let main = comp(&format!("{start}{own}"), "v[0] = lit(); v[1] = depth();");
        let project = project(&[
            ("main.comp", &main),
            ("lib.glsl", &lib(&format!("{start}{other}"))),
        ]);
        for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
            set_target(&project, target);
            builds(&project);
            assert_bindings(&project, &[("Results", 0), ("depths", 1), ("less", 2)]);
            Run::built(&project, "main").expect(via, &[1.0, 0.5]);
        }
    }
}
