#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec3 color;
layout(shaderRecordEXT) buffer Paint { float gloss; vec3 tint; mat4 unused; };
void main() { color = tint * gloss; }
