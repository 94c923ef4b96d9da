struct Lamp { place: vec3f, cone: vec2i, @size(24) power: f32 }
struct Scene { view: mat4x4f, normals: mat3x3f, turn: mat2x2f, tint: vec4f, corners: array<vec3u, 2>, lamps: array<Lamp, 2> }
struct Tables { long: array<f32, 40>, nested: array<array<u32, 33>, 2> }
struct Trail { origin: vec4f, count: u32, steps: array<f32> }

@group(0) @binding(0) var<storage> scene: Scene;
@group(0) @binding(1) var<storage> tables: Tables;
@group(0) @binding(2) var<storage> trail: Trail;

@vertex fn main(@location(0) place: vec3f, @location(1) color: vec4f) -> @builtin(position) vec4f {
    return scene.tint * tables.long[0] + trail.origin + color;
}
