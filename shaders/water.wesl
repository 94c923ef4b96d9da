import noise_shaders::gradient::noise;
import package::lib::{
    atmosphere::{sky_color, through_haze},
    camera::{camera, to_clip},
    cover::ground_albedo,
    relief::{ground_height, ground_normal},
    shading::shade,
    world::{Point, WORLD_SIZE},
};

struct Lake {
    color: vec3f,
    ripple: f32,
}

// lib/relief.wesl has this group in every pipeline, so the lake moves to another.
@group(1) @binding(0) var<uniform> lake: Lake;

// A strip of two triangles.
@vertex
fn spread(@builtin(vertex_index) index: u32) -> Point {
    let place = (vec2f(vec2(index & 1u, index >> 1u)) - 0.5) * WORLD_SIZE;
    let position = vec3(place.x, 0.0, place.y);
    return Point(to_clip(position), position);
}

// Walks along the ray until it meets the ground or leaves the world.
fn reflection(origin: vec3f, ray: vec3f) -> vec3f {
    var position = origin;
    var clearance = 1.0;
    for (var step = 0; step < 96 && clearance > 0.0; step++) {
        clearance = position.y - ground_height(position.xz);
        position += ray * max(0.7 * clearance, 0.03);
        if any(abs(position.xz) > vec2(0.5 * WORLD_SIZE)) {
            return sky_color(ray);
        }
    }
    let normal = ground_normal(position.xz);
    let color = shade(position, normal, ground_albedo(position, normal));
    return through_haze(color, origin, position);
}

@fragment
fn paint(point: Point) -> @location(0) vec4f {
    let position = point.position;
    let swell = noise(position.xz * vec2(9.0, 26.0)).yz;
    let waves = swell + 0.6 * noise(position.xz * vec2(31.0, 70.0)).yz;
    let normal = normalize(vec3(waves * lake.ripple, 1.0).xzy);
    let ray = reflect(normalize(position - camera.position), normal);

    let depth = -ground_height(position.xz);
    let bed = mix(lake.color, vec3(0.16, 0.2, 0.12), exp(-60.0 * max(depth, 0.0)));
    let mirrored = 0.12 + 0.8 * pow(1.0 - saturate(ray.y), 4.0);
    let color = mix(shade(position, normal, bed), reflection(position, ray), mirrored);
    return vec4(through_haze(color, camera.position, position), 1.0);
}
