#version 450
// The first step of bloom: a weighted downsample that keeps what is bright.
layout(location = 0) in vec2 uv;
layout(push_constant) uniform Step { vec2 texel; float threshold; };
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 color;

const vec3 TAPS[9] = vec3[](
    vec3(0, 0, 4), vec3(-1, -1, 2), vec3(1, -1, 2), vec3(-1, 1, 2), vec3(1, 1, 2),
    vec3(-2, 0, 1), vec3(2, 0, 1), vec3(0, -2, 1), vec3(0, 2, 1));

void main() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < TAPS.length(); i++) sum += texture(scene, uv + TAPS[i].xy * texel).rgb * TAPS[i].z / 16.0;
    float peak = max(sum.r, max(sum.g, sum.b));
    float knee = clamp(peak - threshold + 0.25, 0.0, 0.5);
    color = vec4(sum * max(knee * knee, peak - threshold) / max(peak, 0.001), 1.0);
}
