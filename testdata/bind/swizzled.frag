#version 450
// One varying, whose components are wanted in many registers.
layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;

void main() {
    vec4 sum = texture(image, shade.xy) + texture(image, shade.zw) + textureProj(image, shade.yzw);
    color = 0.25 * (sum + texture(image, vec2(sqrt(shade.x), shade.z))) * clamp(shade.wzyx, 0.0, 1.0);
}
