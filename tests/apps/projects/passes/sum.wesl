const QUALITY = 0;
const TAPS = 1;
const AXES = array(vec2(1.0, 0.5), vec2(-2.0, 3.0));

override scale: f32;
override offset = scale * 2.0;
override width = 1u;
@if(QUALITY_HIGH) override negative = 0i;

struct Weights { each: array<f32, TAPS> }

@group(0) @binding(0) var<storage, read_write> sums: array<f32>;
@group(0) @binding(1) var<storage> weights: Weights;
@if(QUALITY_HIGH) @group(0) @binding(2) var<uniform> extra: f32;

@compute @workgroup_size(width) fn add(@builtin(global_invocation_id) id: vec3u) {
    var sum = offset + f32(QUALITY);
    for (var tap = 0; tap < TAPS; tap++) { sum += scale * weights.each[tap]; }
    @if(LIT) { sum += package::light::light.power; }
    @if(QUALITY_HIGH) { sum += extra + f32(negative); }
    sums[id.x] = sum;
}
