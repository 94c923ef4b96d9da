#version 450

layout(push_constant) uniform Fade { float opacity; } fade;

layout(location = 0) in vec3 blended;
layout(location = 0) out vec4 pixel;

// A prototype without a body is an import.
vec3 grade(vec3 color);

void main() {
    pixel = vec4(grade(blended), fade.opacity);
}
