#version 450
layout(binding = 0) uniform sampler2DArray images;
layout(push_constant) uniform Choice { float layer; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(texture(images, vec3(uv, layer)).rgb, float(textureSize(images, 0).z) / 255.0);
}
