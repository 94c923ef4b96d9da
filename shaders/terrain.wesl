import package::lib::{
    atmosphere::through_haze,
    camera::{camera, to_clip},
    cover::ground_albedo,
    relief::{ground_height, ground_normal},
    shading::shade,
    world::{Point, WORLD_SIZE},
};

// `grid` runs from 0 to 1 across the world.
@vertex
fn lift(@location(0) grid: vec2f) -> Point {
    let place = (grid - 0.5) * WORLD_SIZE;
    let position = vec3(place.x, ground_height(place), place.y);
    return Point(to_clip(position), position);
}

@fragment
fn paint(point: Point) -> @location(0) vec4f {
    let normal = ground_normal(point.position.xz);
    let color = shade(point.position, normal, ground_albedo(point.position, normal));
    return vec4(through_haze(color, camera.position, point.position), 1.0);
}
