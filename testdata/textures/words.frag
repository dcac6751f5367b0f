#version 450
// One plain use of each instruction word, for tests of the encodings.
layout(constant_id = 0) const int MODE = 0;
layout(constant_id = 1) const int OUTPUT = 0;
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colors[8];
layout(binding = 0) uniform sampler2D image;
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(binding = 4) uniform sampler3D volume;
layout(input_attachment_index = 0, binding = 5) uniform subpassInput target;

vec4 shade() {
    switch (MODE) {
    case 0: return at;
    case 1: return texture(image, at.xy);
    case 2: return texture(image, at.xy, at.w);
    case 3: return textureLod(image, at.xy, at.w);
    case 4: return textureProj(image, at.xyz);
    case 5: return texture(cube, at.xyz);
    case 6: return texture(cube, at.xyz, at.w);
    case 7: return texture(layers, at.xyz);
    case 8: return texture(layers, at.xyz, at.w);
    case 9: return texture(cube, texture(image, at.xy).xyz);
    case 10: return dFdx(texture(image, at.xy));
    case 11: return textureGrad(image, at.xy, at.zw, at.wz);
    case 12: return texelFetch(image, ivec2(at.xy), int(at.z));
    case 13: return vec4(textureSize(image, 0), 0.0, 1.0) / 256.0;
    case 14: return vec4(texture(shadow, at.xyz));
    case 15: return textureLod(volume, at.xyz, 0.0);
    case 16: return texture(image, at.xy).xyxy;
    case 17: return texture(image, at.xy).zwzw;
    case 18: return subpassLoad(target) * at;
    case 19: return texture(image, subpassLoad(target).xy);
    default: return textureLod(image, at.xy, 0.0);
    }
}

void main() {
    colors[OUTPUT] = shade();
}
