// Reads the depths that trees.wesl draws from the sun.

import super::sun::to_sun_clip;

// Texels along a side of the map.
const SHADOW_SIDE = 2048u;

@group(2) @binding(0) var shadow_map: texture_depth_2d;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;

fn past_trees(position: vec3f) -> f32 {
    let clip = to_sun_clip(position);
    var sum = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = (vec2f(vec2(tap & 1u, tap >> 1u)) - 0.5) / f32(SHADOW_SIDE);
        let place = clip.xy * vec2(0.5, -0.5) + 0.5 + offset;
        sum += textureSampleCompareLevel(shadow_map, shadow_sampler, place, clip.z);
    }
    return select(1.0, sum / 4.0, all(abs(clip.xy) < vec2(1.0)));
}
