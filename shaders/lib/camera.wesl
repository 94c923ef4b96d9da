struct Camera {
    position: vec3f,
    // The distance to an image plane that is two units high.
    focal_length: f32,
    look_at: vec3f,
    aspect: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

const NEAR = 0.01;

// Right, up and forward.
private fn axes() -> mat3x3f {
    let forward = normalize(camera.look_at - camera.position);
    let right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    return mat3x3(right, cross(right, forward), forward);
}

// Depth is 1 at the near plane and 0 infinitely far away.
fn to_clip(position: vec3f) -> vec4f {
    let view = (position - camera.position) * axes();
    return vec4(view.xy * camera.focal_length / vec2(camera.aspect, 1.0), NEAR, view.z);
}

fn view_ray(screen: vec2f) -> vec3f {
    return normalize(axes() * vec3(screen * vec2(camera.aspect, 1.0), camera.focal_length));
}
