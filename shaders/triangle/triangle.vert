#version 450

layout(set = 0, binding = 0) uniform Placement {
    mat2 turn;
    vec2 shift;
} placement;

layout(location = 0) in vec2 position;
layout(location = 1) in vec3 color;
layout(location = 0) out vec3 blended;

void main() {
    gl_Position = vec4(placement.turn * position + placement.shift, 0.0, 1.0);
    blended = color;
}
