struct Lamps { count: u32, powers: array<vec4f> }

@group(0) @binding(0) var<storage> lamps: Lamps;
@group(4) @binding(0) var<storage, read_write> total: vec4f;
var<workgroup> scratch: array<vec4f, 1500>;
var<push_constant> bias: f32;

@compute @workgroup_size(512) fn main(@builtin(local_invocation_index) index: u32) {
    if index == 0 {
        scratch[lamps.count] = vec4(bias) + f32(lamps.count);
        total = scratch[0] + lamps.powers[0];
    }
}
