struct Sun {
    direction: vec3f,
    color: vec3f,
}

// The camera is declared here too. The manifest's pins part them.
@group(0) @binding(0) var<uniform> sun: Sun;

fn sun_direction() -> vec3f {
    return normalize(sun.direction);
}

fn sun_color() -> vec3f {
    return sun.color;
}
