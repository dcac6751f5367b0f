#version 300 es
#extension GL_EXT_shader_framebuffer_fetch : require
precision highp float;
precision lowp sampler2DArray;

uniform sampler2D image;
uniform sampler2DArray tiles;
uniform mediump sampler2DShadow depth;
struct Pair { float a; vec2 b; };
centroid in vec2 uv;
flat in uvec2 ids;
in Pair pair;
layout(location = 0) inout vec4 color;
layout(location = 1) out vec3 extra[2];

void main() {
    color += textureOffset(image, uv, ivec2(1, -1), pair.a) + texelFetch(image, ivec2(ids), 0);
    extra[0] = textureGrad(tiles, vec3(uv, ids.x), dFdx(uv), dFdy(uv)).rgb / vec3(textureSize(tiles, 0));
    extra[1] = vec3(textureProjLod(depth, color, 0.0), round(pair.b));
}
