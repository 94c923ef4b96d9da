// Both passes in one file. The first draws into what the second reads.

import package::light::{light, lit};

@vertex fn shadow(@location(0) place: vec2i) -> @builtin(position) vec4f {
    return vec4(vec2f(place), light.depth, 1.0);
}

struct Varyings { @builtin(position) clip: vec4f, @location(0) color: vec4f }

@vertex fn corner(@location(0) place: vec2i, @location(1) tint: vec4f, @location(2) gain: vec2f) -> Varyings {
    return Varyings(vec4(vec2f(place), 0.0, 1.0), vec4(tint.xy, gain));
}

@group(0) @binding(0) var<uniform> bias: f32;

struct Targets { @location(0) color: vec4f, @location(2) light: f32 }

@fragment fn paint(from_corner: Varyings) -> Targets {
    return Targets(from_corner.color, lit() + bias);
}
