#version 460
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include <package/frame.h>
layout(constant_id = 3) const int STEP = 1;
layout(constant_id = 4) const bool FLIP = false;
const float HALF = 0.5;
layout(set = 0, binding = 0, scalar) readonly buffer Points { vec3 points[]; };
#if EXTRA
layout(set = 0, binding = 1) uniform Extra { float more; } extras[2];
#endif
layout(push_constant) uniform Push { uint64_t large; };

void main() {
    put(0, gain() * points[1].x * HALF);
    put(1, FLIP ? STEP : -STEP);
    put(2, float(large >> 32));
#if EXTRA
    put(3, extras[1].more);
#endif
}
