// Two compute entry points: `raise` makes the mountains, and `survey` their slopes and shadows.

import noise_shaders::gradient::{next_octave, noise};
import package::lib::{sun::sun_direction, world::WORLD_SIZE};

@group(1) @binding(0) var<storage, read_write> heights: array<f32>;
@group(1) @binding(1) var relief_map: texture_storage_2d<rgba16float, write>;

fn side() -> i32 {
    return i32(textureDimensions(relief_map).x);
}

fn height_at(cell: vec2i) -> f32 {
    let inside = clamp(cell, vec2(0), vec2(side() - 1));
    return heights[inside.y * side() + inside.x];
}

// Ridges whose finer octaves fade on steep ground, as if scree had buried them.
fn ridges(place: vec2f) -> f32 {
    var at = place * 0.36 + vec2(11.7, 4.2);
    var sum = 0.0;
    var weight = 1.0;
    var slope = vec2(0.0);
    for (var octave = 0; octave < 8; octave++) {
        let sample = noise(at);
        slope += sample.yz * 0.45;
        let ridge = 1.0 - 1.7 * abs(sample.x);
        sum += weight * ridge * ridge / (1.0 + 0.5 * dot(slope, slope));
        weight *= 0.46;
        at = next_octave(at);
    }
    return sum;
}

@compute @workgroup_size(8, 8)
fn raise(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= vec2(side())) {
        return;
    }
    let place = ((vec2f(cell) + 0.5) / f32(side()) - 0.5) * WORLD_SIZE;
    // A winding valley along z, which the highest peaks close at its far end.
    let across = abs(place.x - 0.7 * sin(place.y * 0.8 + 0.4));
    let sides = smoothstep(0.0, 4.2, across) * 0.95;
    let head = smoothstep(-0.8, 4.2, -place.y) * 1.45;
    let uplift = 0.07 + length(vec2(sides, head));
    heights[cell.y * side() + cell.x] = uplift * ridges(place) - 0.17;
}

@compute @workgroup_size(8, 8)
fn survey(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= vec2(side())) {
        return;
    }
    let spacing = WORLD_SIZE / f32(side());
    let height = height_at(cell);
    let slope = vec2(
        height_at(cell + vec2(1, 0)) - height_at(cell - vec2(1, 0)),
        height_at(cell + vec2(0, 1)) - height_at(cell - vec2(0, 1)),
    ) / (2.0 * spacing);

    // The nearer that a ray to the sun comes to the ground, the less of the sun shows.
    let sun = sun_direction();
    var sunlight = 1.0;
    for (var reach = 3.0; reach < f32(side()) * 0.6; reach *= 1.09) {
        let ray_height = max(height, 0.0) + sun.y * reach * spacing;
        let clearance = ray_height - height_at(cell + vec2i(round(sun.xz * reach)));
        sunlight = min(sunlight, 0.5 + 10.0 * clearance / (reach * spacing));
    }
    textureStore(relief_map, cell, vec4(height, slope, saturate(sunlight)));
}
