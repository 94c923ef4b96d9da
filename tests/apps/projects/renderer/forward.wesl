import package::lib::geometry::{Vertex, object, place};

struct Instance2D { @location(1) gain: f32 }
struct Varyings { @builtin(position) position: vec4f, @location(0) gain: f32 }
struct Targets { @location(0) color: vec4f, @if(MOTION) @location(1) motion: vec4f }
struct Frame { time: f32, exposure: f32 }

var<immediate> frame: Frame;
@group(2) @binding(0) var shadow_map: texture_depth_2d;
@group(2) @binding(1) var nearest: sampler;

@vertex fn vs(vertex: Vertex, instance: Instance2D) -> Varyings {
    return Varyings(place(vertex), instance.gain);
}

@fragment fn fs(in: Varyings) -> Targets {
    var targets: Targets;
    targets.color = vec4(object.shade, frame.exposure, in.gain, textureSample(shadow_map, nearest, vec2(0.5)));
    @if(MOTION) { targets.motion = vec4(frame.time); }
    return targets;
}
