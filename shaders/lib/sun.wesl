struct Sun {
    direction: vec3f,
    color: vec3f,
}

// The camera is declared here too. Each module gets a group of its own.
@group(0) @binding(0) var<uniform> sun: Sun;

fn sun_direction() -> vec3f {
    return normalize(sun.direction);
}

fn sun_color() -> vec3f {
    return sun.color;
}

// The sun's view of the near shore, in which trees cast shadows.
fn to_sun_clip(position: vec3f) -> vec4f {
    let forward = -sun_direction();
    let right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    let view = (position - vec3(0.0, 0.1, 1.2)) * mat3x3(right, cross(right, forward), forward);
    return vec4(view / vec3(2.8, 1.5, 12.0) + vec3(0.0, 0.0, 0.5), 1.0);
}
