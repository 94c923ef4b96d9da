fn eye() -> vec3f;
fn to_clip(position: vec3f) -> vec4f;
fn world_size() -> f32;
fn ground_height(place: vec2f) -> f32;
fn ground_normal(place: vec2f) -> vec3f;
fn ground_albedo(position: vec3f, normal: vec3f) -> vec3f;
fn shade(position: vec3f, normal: vec3f, albedo: vec3f) -> vec3f;
fn through_haze(color: vec3f, origin: vec3f, position: vec3f) -> vec3f;
fn tone_map(light: vec3f) -> vec4f;

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}

// `grid` runs from 0 to 1 across the world.
@vertex
fn lift(@location(0) grid: vec2f) -> Point {
    let place = (grid - 0.5) * world_size();
    let position = vec3(place.x, ground_height(place), place.y);
    return Point(to_clip(position), position);
}

@fragment
fn paint(point: Point) -> @location(0) vec4f {
    let normal = ground_normal(point.position.xz);
    let color = shade(point.position, normal, ground_albedo(point.position, normal));
    return tone_map(through_haze(color, eye(), point.position));
}
