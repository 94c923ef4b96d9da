#version 460
layout(set = 0, binding = 0) uniform sampler2D albedo;
layout(set = 0, binding = 1) buffer Hits { uint hits; };
layout(push_constant) uniform Push { float depth; float alpha; };

void main() { if (texture(albedo, vec2(0)).x > alpha) atomicAdd(hits, 1); }
