#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec3 color;
hitAttributeEXT float height;
void main() { color = vec3(height, gl_HitTEXT, 0.0); }
