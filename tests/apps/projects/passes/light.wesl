struct Light { depth: f32, power: f32 }
@group(0) @binding(0) var<uniform> light: Light;
@group(0) @binding(1) var shadow_map: texture_depth_2d;

fn lit() -> f32 { return light.power + textureLoad(shadow_map, vec2(0), 0); }
