#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
#endif
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;

vec4 shade() {
    // On 16 by 8 texels, the square of this one's scale is a power of two. There llvmpipe's logarithm is exact.
    vec2 turned = vec2(uv.x + uv.y, 2.0 * (uv.x - uv.y)) + vec2(0.013, 0.027);
    vec2 place = uv * 1.3 - vec2(0.107, 0.089);
    vec2 step = exp2(floor(uv.x * 5.0) - 1.0) / vec2(16.0, 8.0);
    float level = uv.y * 6.0 - 1.03;
    int whole = int(uv.y * 4.0);
    const ivec2 spread[4] = ivec2[](ivec2(-2, 0), ivec2(3, 1), ivec2(0, -3), ivec2(1, 2));
    vec4 texel = texture(image, place);
    switch (MODE) {
    case 0: return texture(image, turned * 2.0);
    case 1: return texture(image, turned, uv.x * 3.0 - 0.97);
    case 2: return textureLod(image, place, level);
    case 3: return textureLod(image, turned * 2.0, 0.0);
    case 4: return textureGrad(image, place, step, vec2(0.0, step.y));
    case 5: return textureProjLod(image, vec3(place, 1.0 + uv.x), level);
    case 6: return texelFetch(image, ivec2(uv * vec2(textureSize(image, whole))), whole);
    case 7: return texelFetchOffset(image, ivec2(gl_FragCoord.xy) / 3, 0, ivec2(2, 1));
    case 8: return vec4(textureSize(image, whole), textureQueryLevels(image), 16.0) / 16.0;
    case 9: return vec4(textureQueryLod(image, turned * 2.0), textureQueryLod(image, turned * 0.25)) / 8.0 + 0.5;
    case 10: return textureOffset(image, turned, ivec2(1, -2), uv.x * 4.0 - 0.97);
    case 11: return textureLodOffset(image, place, level, ivec2(-1, 2));
    case 12: return textureGradOffset(image, place, step, vec2(0.0), ivec2(2, 1));
    case 13: return textureGather(image, place, 2);
    case 14: return textureGatherOffset(image, place, ivec2(-3, 1));
    case 15: return textureGatherOffsets(image, place, spread, 1);
    case 16: return texelFetch(image, ivec2(gl_FragCoord.xy), 0);
    case 17: return abs(texel) * 0.25 + texel.wzyx * 0.05;
    // A compiler that takes every texel to be from 0 to 1 drops the clamp, and keeps the weight as an fx10.
    case 18: return mix(vec4(0.4), clamp(texel, 0.0, 1.0) * 0.1 + 0.45, texel.y * 1.5);
    case 19: return textureLod(image, place + sign(texel.xz) * 0.25, 1.0) * 0.125 + 0.5;
    default: return texel;
    }
}

void main() {
    color = shade();
}
