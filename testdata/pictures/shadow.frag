#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
#endif
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2DShadow map;
layout(binding = 1) uniform samplerCubeShadow cube;
layout(binding = 2) uniform sampler2DArrayShadow cascades;
layout(binding = 3) uniform sampler2D depths;

vec4 shade() {
    vec2 place = uv * 1.3 - vec2(0.107, 0.089);
    vec3 direction = vec3(uv * 2.0 - vec2(1.013, 0.979), (fract(uv.x * 4.0) - 0.49) * 1.7);
    float reference = uv.x * 1.4 - 0.2;
    switch (MODE) {
    case 0: return vec4(texture(map, vec3(place, reference)));
    case 1: return vec4(textureProj(map, vec4(place, reference, 1.0 + uv.y)));
    case 2: return vec4(textureLodOffset(map, vec3(place, reference), uv.y * 3.0 - 0.53, ivec2(1, -1)));
    case 3: return textureGather(map, place, reference);
    case 4: return vec4(texture(cube, vec4(direction, reference)));
    case 5: return vec4(texture(cascades, vec4(place, uv.y * 1.9, reference)));
    // The depths lie 24 steps apart round one half, where the high byte's fx10 skips a step.
    case 6: return vec4(texture(map, vec3(place, 0.5 + (floor(uv.x * 16.0) - 7.5) * 96.0 / 65536.0)));
    default: return texture(depths, place) * vec4(16.0, 1.0, 1.0, 1.0) - vec4(7.5, 0.0, 0.0, 0.0);
    }
}

void main() {
    color = shade();
}
