#version 450
// A mesh that burns away along a noise texture.
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 uv;
layout(push_constant) uniform Burn { vec3 ember_color; float progress; };
layout(set = 1, binding = 1) uniform sampler2D albedo;
layout(set = 1, binding = 2) uniform sampler2D pattern;
layout(location = 0) out vec4 color;

float remaining() {
    float left = texture(pattern, uv * 0.7).r - progress;
    if (left < 0.0) discard;
    return left;
}

void main() {
    float ember = 1.0 - smoothstep(0.0, 0.25, remaining());
    vec3 lit = texture(albedo, uv).rgb * (0.6 + 0.4 * normalize(world_normal).y);
    color = vec4(mix(lit, ember_color * 1.5, ember), 1.0);
}
