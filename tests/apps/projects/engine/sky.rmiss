#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec3 color;
layout(shaderRecordEXT) buffer Sky { vec3 tint; };
void main() { color = tint; }
