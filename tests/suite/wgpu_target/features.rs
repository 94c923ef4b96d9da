use spirv_link_tests::project::Project;

use super::{pipeline, project, source};

#[track_caller]
fn needs(project: &Project) -> wgpu::Features {
    project.build().ok();
    let names = &project.report()["outputs"]["main"]["wgpu_features"];
    let names = names.as_array().into_iter().flatten();
    let features = names.map(|name| wgpu::Features::from_name(name.as_str().unwrap()).unwrap());
    features.fold(wgpu::Features::empty(), |all, one| all | one)
}

#[track_caller]
fn kernel_needs(code: &str) -> wgpu::Features {
    needs(&project(&[("main.comp", &source(code))]))
}

#[test]
fn the_report_lists_exactly_the_features_that_are_needed() {
    use wgpu::Features as F;
    assert_eq!(kernel_needs("void main() { put(n(1)); }"), F::empty());
    let code = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(push_constant) uniform Push { double scale; };
        layout(binding = 2) uniform sampler2D images[2];
        void main() { put(subgroupAdd(float(scale)) * textureLod(images[1], vec2(0), 0.0)); }";
    let expected = F::IMMEDIATES | F::SHADER_F64 | F::SUBGROUP | F::TEXTURE_BINDING_ARRAY;
    assert_eq!(kernel_needs(code), expected);

    let project = pipeline(
        "layout(binding = 0) buffer Planes { float distance; };",
        "gl_ClipDistance[0] = distance;",
        "PIXEL void main() { pixel = vec4(gl_PrimitiveID); }",
    );
    let expected = F::CLIP_DISTANCES | F::PRIMITIVE_INDEX | F::VERTEX_WRITABLE_STORAGE;
    assert_eq!(needs(&project), expected);
}

#[test]
fn coherent_needs_its_feature_only_where_accesses_are_ordered() {
    let code = "layout(binding = 2) coherent buffer Shared { float value; };
        layout(binding = 3, r32f) coherent uniform image2D image;
        void main() { value = imageLoad(image, ivec2(0)).x; put(value); }";
    assert_eq!(kernel_needs(code), wgpu::Features::empty());
    let ordered = code.replace(
        "value = imageLoad(image, ivec2(0)).x",
        "memoryBarrierBuffer()",
    );
    assert_eq!(
        kernel_needs(&ordered),
        wgpu::Features::MEMORY_DECORATION_COHERENT
    );
}
