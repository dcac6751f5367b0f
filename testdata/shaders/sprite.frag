#version 450
// One fetch and a tint.

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;

layout(set = 0, binding = 1) uniform sampler2D image;

layout(location = 0) out vec4 color;

void main() {
    vec4 texel = texture(image, uv);
    color = texel * tint;
}
