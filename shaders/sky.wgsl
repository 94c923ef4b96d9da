fn view_ray(screen: vec2f) -> vec3f;
fn sky_color(ray: vec3f) -> vec3f;
fn tone_map(light: vec3f) -> vec4f;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) screen: vec2f,
}

// One triangle that covers the screen, infinitely far away.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Point {
    let screen = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Point(vec4(screen, 0.0, 1.0), screen);
}

@fragment
fn paint(point: Point) -> @location(0) vec4f {
    return tone_map(sky_color(view_ray(point.screen)));
}
