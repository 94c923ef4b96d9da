/// How far away the sky is.
const FAR = 1.0;

/// One object of the scene.
struct Object {
    /// Its distance from the camera.
    depth: f32,
    shade: f32,
}

struct Vertex { @location(0) corner: vec2f }

@group(0) @binding(0) var<uniform> object: Object;

fn place(vertex: Vertex) -> vec4f { return vec4(vertex.corner, object.depth, 1.0); }
