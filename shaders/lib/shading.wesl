import super::sun::{sun_color, sun_direction};

// A call-back: whoever uses `shade` decides what casts shadows, here by importing relief.wesl.
fn sun_visibility(position: vec3f) -> f32;

fn shade(position: vec3f, normal: vec3f, albedo: vec3f) -> vec3f {
    let direct = saturate(dot(normal, sun_direction())) * sun_visibility(position);
    let from_sky = vec3(0.24, 0.34, 0.56) * (0.55 + 0.45 * normal.y);
    let bounced = sun_color() * 0.035 * saturate(-dot(normal.xz, sun_direction().xz));
    return albedo * (sun_color() * direct + from_sky + bounced);
}
