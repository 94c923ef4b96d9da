import noise_shaders::gradient::noise;
import package::lib::{
    atmosphere::through_haze,
    camera::{camera, to_clip},
    cover::TREE_LINE,
    relief::{ground_height, ground_normal},
    shading::shade,
    sun::to_sun_clip,
};

// Each input struct is a vertex buffer.
struct Bough {
    @location(0) offset: vec3f,
    @location(1) normal: vec3f,
}

// By its name, this one steps once for each instance. The manifest packs `tint` into four bytes.
struct TreeInstance {
    @location(2) place: vec2f,
    @location(3) size: f32,
    @location(4) tint: vec4f,
}

struct Needles {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) albedo: vec3f,
}

// A tree that is planted where none can grow has no size.
fn stand(bough: Bough, tree: TreeInstance) -> vec3f {
    let height = ground_height(tree.place);
    let is_wooded = noise(tree.place * 2.3).x + 0.4 * tree.tint.a > 0.2;
    let grows = is_wooded && height > 0.008 && height < 0.7 * TREE_LINE && ground_normal(tree.place).y > 0.8;
    return vec3(tree.place.x, height, tree.place.y) + bough.offset * select(0.0, tree.size, grows);
}

@vertex
fn cast_shadow(bough: Bough, tree: TreeInstance) -> @builtin(position) vec4f {
    return to_sun_clip(stand(bough, tree));
}

@vertex
fn grow(bough: Bough, tree: TreeInstance) -> Needles {
    let position = stand(bough, tree);
    return Needles(to_clip(position), position, bough.normal, tree.tint.rgb * (0.04 + 0.12 * bough.offset.y));
}

@fragment
fn paint(needles: Needles) -> @location(0) vec4f {
    let color = shade(needles.position, normalize(needles.normal), needles.albedo);
    return vec4(through_haze(color, camera.position, needles.position), 1.0);
}
