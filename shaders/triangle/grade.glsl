#version 450

// triangle.vert has a block on this slot too, so this one moves.
layout(set = 0, binding = 0) uniform Grading {
    vec3 gain;
    float lift;
} grading;

layout(constant_id = 0) const float GAMMA = 1.0;

vec3 grade(vec3 color) {
    return pow(color * grading.gain + grading.lift, vec3(1.0 / GAMMA));
}
