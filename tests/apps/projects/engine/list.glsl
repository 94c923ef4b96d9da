#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_scalar_block_layout : require

layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar, buffer_reference_align = 4) buffer Corner { vec3 position; vec2 uv; };
layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Node { Node next; uint corner; uint weight; uint is_last; };

vec2 sum_of(Node node, Corner corners) {
    vec2 sum = vec2(0.0);
    for (;; node = node.next) {
        sum += vec2(node.weight, corners[node.corner].uv.y);
        if (node.is_last != 0) return sum;
    }
}
