// Reads the map that survey.wesl writes: height, slope along x and z, and sunlight.

import super::world::WORLD_SIZE;

@group(1) @binding(0) var relief_map: texture_2d<f32>;
@group(1) @binding(1) var relief_sampler: sampler;

private fn relief(place: vec2f) -> vec4f {
    return textureSampleLevel(relief_map, relief_sampler, place / WORLD_SIZE + 0.5, 0.0);
}

fn ground_height(place: vec2f) -> f32 {
    return relief(place).x;
}

fn ground_normal(place: vec2f) -> vec3f {
    let slope = relief(place).yz;
    return normalize(vec3(-slope.x, 1.0, -slope.y));
}

fn sun_visibility(position: vec3f) -> f32 {
    var sunlight = relief(position.xz).w;
    @if(SHADOWS) { sunlight *= super::shadow::past_trees(position); }
    return sunlight;
}
