// Turns light into colours: bright parts glow, and the corners darken.

import package::lib::screen::{Corner, corner};

// It has no default, so the application cannot forget it.
override exposure: f32;

@group(0) @binding(0) var light: texture_2d<f32>;
@group(0) @binding(1) var blend: sampler;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    return corner(index);
}

@fragment
fn develop(at: Corner) -> @location(0) vec4f {
    let texel = 1.0 / vec2f(textureDimensions(light));
    var color = textureSampleLevel(light, blend, at.clip.xy * texel, 0.0).rgb;
    // A spiral of taps, each a golden angle further on.
    for (var tap = 0.5; tap < 24.0; tap += 1.0) {
        let offset = vec2(cos(tap * 2.4), sin(tap * 2.4)) * sqrt(tap) * 2.5;
        let near = textureSampleLevel(light, blend, (at.clip.xy + offset) * texel, 0.0).rgb;
        color += 0.008 * max(near - 0.8, vec3(0.0));
    }
    color *= 1.0 - 0.14 * dot(at.screen, at.screen);
    return vec4(1.0 - exp(-exposure * pow(color, vec3(1.12))), 1.0);
}
