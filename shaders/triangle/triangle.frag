#version 450
#include <package/materials.h>

layout(constant_id = 0) const float GAMMA = 1.0;
layout(push_constant) uniform Fade { float opacity; } fade;

layout(location = 0) flat in uint chosen;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(pow(albedo(chosen, vec2(0.5)), vec3(1.0 / GAMMA)), fade.opacity);
}
