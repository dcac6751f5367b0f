#version 450
// Text from a distance field in three channels, which keeps corners sharp.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform Font { float pixel_range; };
layout(binding = 1) uniform sampler2D atlas;
layout(location = 0) out vec4 color;

void main() {
    vec3 field = texture(atlas, uv, -0.5).rgb;
    float median = max(min(field.r, field.g), min(max(field.r, field.g), field.b));
    color = vec4(tint.rgb, tint.a * clamp((median - 0.5) * pixel_range + 0.5, 0.0, 1.0));
}
