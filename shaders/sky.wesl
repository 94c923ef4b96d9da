import package::lib::{atmosphere::sky_color, camera::view_ray, shading::tone_map};

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) screen: vec2f,
}

// One triangle that covers the screen, infinitely far away.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let screen = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4(screen, 0.0, 1.0), screen);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    return tone_map(sky_color(view_ray(corner.screen)));
}
