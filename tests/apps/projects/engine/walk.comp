#version 460
#extension GL_EXT_buffer_reference2 : require
#include <package/list.h>

layout(push_constant) uniform Start { Node first; Corner corners; };
layout(binding = 0) buffer Sums { vec2 sums; };

void main() { sums = sum_of(first, corners); }
