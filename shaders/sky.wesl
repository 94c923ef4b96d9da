import package::lib::{atmosphere::sky_color, camera::view_ray, screen::{Corner, corner}};

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    return corner(index);
}

@fragment
fn paint(at: Corner) -> @location(0) vec4f {
    return vec4(sky_color(view_ray(at.screen)), 1.0);
}
