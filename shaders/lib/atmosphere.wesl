import noise_shaders::gradient::fractal_noise;
import super::sun::{sun_color, sun_direction};

private fn clear_sky(ray: vec3f) -> vec3f {
    let sunward = dot(ray, sun_direction()) * 0.5 + 0.5;
    let horizon = mix(vec3(0.50, 0.60, 0.78), vec3(1.30, 0.85, 0.55), pow(sunward, 3.0));
    let height = 1.0 - exp(-4.5 * max(ray.y, 0.0));
    return mix(horizon, vec3(0.05, 0.17, 0.48), height) + sun_color() * 0.12 * pow(sunward, 24.0);
}

fn sky_color(ray: vec3f) -> vec3f {
    let overhead = ray.xz / (max(ray.y, 0.0) + 0.12) * 0.9 + vec2(3.0, 8.0);
    let density = fractal_noise(overhead, 6);
    let toward_sun = fractal_noise(overhead + sun_direction().xz * 0.15, 4);
    let lit = saturate(0.55 + 2.5 * (density - toward_sun));
    let cloud = mix(vec3(0.40, 0.42, 0.56), vec3(0.35, 0.35, 0.4) + sun_color() * 0.24, lit);
    let cover = smoothstep(0.02, 0.45, density) * smoothstep(0.0, 0.15, ray.y);
    return mix(clear_sky(ray), cloud, cover * 0.9);
}

// What is left of `color` at `position` when it is seen from `origin`.
fn through_haze(color: vec3f, origin: vec3f, position: vec3f) -> vec3f {
    let thickness = 0.035 * distance(origin, position) * exp(-0.9 * max(position.y, 0.0));
    let ray = normalize(position - origin);
    let haze = clear_sky(vec3(ray.x, 0.12, ray.z));
    return mix(haze, color, exp(-thickness));
}
