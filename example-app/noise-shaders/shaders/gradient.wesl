// Gradient noise in two dimensions. The hash is all integers, so every GPU draws the same.

private fn gradient(cell: vec2f) -> vec2f {
    let corner = bitcast<vec2u>(vec2i(cell));
    var hash = (corner.x * 0x9E3779B1u) ^ (corner.y * 0x85EBCA77u + 0x165667B1u);
    hash = (hash ^ (hash >> 15u)) * 0xC2B2AE3Du;
    hash = (hash ^ (hash >> 13u)) * 0x27D4EB2Fu;
    return vec2f(vec2u(hash >> 16u, (hash >> 4u) & 0xFFFFu)) / 32768.0 - 1.0;
}

// A value within about -0.7 to 0.7, then its slope along x and y.
public fn noise(point: vec2f) -> vec3f {
    let cell = floor(point);
    let f = point - cell;
    let blend = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    let blend_slope = 30.0 * f * f * (f - 1.0) * (f - 1.0);

    let g00 = gradient(cell);
    let g10 = gradient(cell + vec2(1.0, 0.0));
    let g01 = gradient(cell + vec2(0.0, 1.0));
    let g11 = gradient(cell + vec2(1.0, 1.0));
    let c00 = vec3(dot(g00, f), g00);
    let c10 = vec3(dot(g10, f - vec2(1.0, 0.0)), g10);
    let c01 = vec3(dot(g01, f - vec2(0.0, 1.0)), g01);
    let c11 = vec3(dot(g11, f - vec2(1.0, 1.0)), g11);

    let near = mix(c00, c10, blend.x);
    let far = mix(c01, c11, blend.x);
    let steps = vec2(mix(c10.x - c00.x, c11.x - c01.x, blend.y), far.x - near.x);
    return mix(near, far, blend.y) + vec3(0.0, steps * blend_slope);
}

// Where the next octave is sampled: twice as fine, and turned so that the grids do not line up.
public fn next_octave(point: vec2f) -> vec2f {
    return mat2x2(1.6, 1.2, -1.2, 1.6) * point + 17.3;
}

public fn fractal_noise(point: vec2f, octaves: i32) -> f32 {
    var sum = 0.0;
    var weight = 1.0;
    var at = point;
    for (var octave = 0; octave < octaves; octave++) {
        sum += weight * noise(at).x;
        weight *= 0.5;
        at = next_octave(at);
    }
    return sum;
}
