#version 450
#include <package/grade.h>

layout(push_constant) uniform Fade { float opacity; } fade;

layout(location = 0) in vec3 blended;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(grade(blended), fade.opacity);
}
