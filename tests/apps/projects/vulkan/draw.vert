#version 460
#include <package/frame.h>
layout(location = 0) in vec3 place;
layout(location = 1) in vec2 shift;
layout(push_constant) uniform Push { float depth; };

void main() { gl_Position = vec4(place.xy * gain() + shift, depth, gl_BaseInstance); }
