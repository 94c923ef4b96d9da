// Reads the map that survey.wgsl writes: height, slope along x and z, and sunlight.

@group(1) @binding(0) var relief_map: texture_2d<f32>;
@group(1) @binding(1) var relief_sampler: sampler;

fn world_size() -> f32;

fn _relief(place: vec2f) -> vec4f {
    return textureSampleLevel(relief_map, relief_sampler, place / world_size() + 0.5, 0.0);
}

fn ground_height(place: vec2f) -> f32 {
    return _relief(place).x;
}

fn ground_normal(place: vec2f) -> vec3f {
    let slope = _relief(place).yz;
    return normalize(vec3(-slope.x, 1.0, -slope.y));
}

fn sun_visibility(position: vec3f) -> f32 {
    return _relief(position.xz).w;
}
