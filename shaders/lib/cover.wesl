// What covers the ground: shingle, meadow, forest, rock and snow.

import noise_shaders::gradient::fractal_noise;

const TREE_LINE = 0.55;
const SNOW_LINE = 0.7;

fn ground_albedo(position: vec3f, normal: vec3f) -> vec3f {
    let patches = fractal_noise(position.xz * 3.0, 4);
    let grain = fractal_noise(position.xz * 40.0 + position.y * 30.0, 3);
    let height = position.y + 0.2 * patches;
    let evenness = normal.y + 0.12 * grain;

    let rock = mix(vec3(0.07, 0.07, 0.08), vec3(0.19, 0.17, 0.16), saturate(0.5 + patches + grain));
    let meadow = mix(vec3(0.06, 0.115, 0.025), vec3(0.16, 0.15, 0.04), saturate(0.4 + patches));
    let forest = vec3(0.02, 0.055, 0.02) * (1.0 + 1.2 * grain);
    let plants = mix(meadow, forest, smoothstep(-0.2, 0.1, patches + 0.5 * grain));

    let grown = 1.0 - smoothstep(TREE_LINE - 0.15, TREE_LINE + 0.15, height);
    let cold = smoothstep(SNOW_LINE - 0.25, SNOW_LINE + 0.45, height);
    var albedo = mix(rock, plants, grown * smoothstep(0.62, 0.78, evenness));
    let snow = smoothstep(0.0, 0.08, evenness - 1.15 + 0.76 * cold);
    albedo = mix(albedo, vec3(0.85, 0.87, 0.92), snow);
    return mix(vec3(0.17, 0.15, 0.11), albedo, smoothstep(0.001, 0.008, position.y));
}
