#version 450
#extension GL_EXT_nonuniform_qualifier : require

// The table of all textures. triangle.toml says how it is bound.
layout(set = 0, binding = 0) uniform sampler2D textures[];

vec3 albedo(uint material, vec2 uv) {
    return texture(textures[nonuniformEXT(material)], uv).rgb;
}
