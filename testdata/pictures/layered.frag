#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
#endif
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2DArray layers;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform samplerCube cube;
layout(binding = 3) uniform samplerCubeArray cubes;
layout(binding = 4) uniform sampler1D row;
layout(binding = 5) uniform sampler2DRect rectangle;

vec4 shade() {
    vec2 place = uv * 1.3 - vec2(0.107, 0.089);
    vec3 point = vec3(place, (uv.x + uv.y) * 1.1 - 0.61);
    // It meets all six faces.
    vec3 direction = vec3(uv * 2.0 - vec2(1.013, 0.979), (fract(uv.x * 4.0) - 0.49) * 1.7);
    vec3 axis = vec3(0.0, 0.0, 0.97 - 1.94 * step(0.5, uv.y));
    float level = uv.y * 4.0 - 0.53;
    // llvmpipe takes this level from one pixel of each quad.
    int whole = int(uv.y * 4.0);
    switch (MODE) {
    case 0: return textureLod(layers, vec3(place, uv.x * 5.0 - 1.03), level);
    case 1: return texelFetch(layers, ivec3(uv * vec2(textureSize(layers, whole).xy), int(uv.x * 3.0)), whole);
    case 2: return textureGather(layers, vec3(place, uv.y * 2.1), 3);
    case 3: return texture(volume, point);
    case 4: return textureLod(volume, point, level);
    case 5: return texture(volume, vec3(uv * 2.0, 0.37), uv.x * 2.0 - 0.47);
    case 6: return texelFetch(volume, ivec3(uv.xyx * vec3(textureSize(volume, whole))), whole);
    case 7: return textureLodOffset(volume, point, level, ivec3(1, -1, 2));
    case 8: return textureLod(cube, direction, level);
    case 9: return textureGrad(cube, axis.yzx + vec3(uv.x - 0.5, 0.0, 0.2), vec3(0.97, 0.0, 0.0), vec3(0.0));
    case 10: return textureGather(cube, direction, 1);
    case 11: return textureLod(cubes, vec4(direction, uv.x * 3.0 - 1.03), level);
    case 12: return texture(cubes, vec4(axis + vec3(uv - 0.5, 0.0) * 3.88, 1.0).xyzw * vec4(0.25, 0.25, 1.0, 1.0));
    case 13: return vec4(textureSize(cubes, whole), textureSize(volume, whole).z) / 8.0;
    case 14: return textureLodOffset(row, place.x, 0.0, 3);
    default: return textureOffset(rectangle, place * 7.0, ivec2(1, 2));
    }
}

void main() {
    color = shade();
}
