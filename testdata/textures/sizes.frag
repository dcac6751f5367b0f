#version 450
layout(binding = 0) uniform sampler2D images[2];
layout(push_constant) uniform Choice { int image; int level; };
layout(location = 0) out vec4 color;

void main() {
    color = vec4(textureSize(images[0], 0), textureSize(images[image], level)) / 255.0;
}
