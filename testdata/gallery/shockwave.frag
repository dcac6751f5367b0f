#version 450
// Three expanding rings that bend the picture behind them.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Blasts { vec4 blasts[3]; };
layout(binding = 1) uniform sampler2D scene;
layout(location = 0) out vec4 color;

void bend(vec4 blast, inout vec2 at, inout float heat) {
    vec2 away = uv - blast.xy;
    float distance = length(away), ring = (distance - blast.z * 0.6) * 5.0;
    if (abs(ring) >= 1.0) return;
    float strength = (1.0 - ring * ring) * blast.w;
    at -= away / (distance + 0.01) * ring * strength * 0.1;
    heat += strength;
}

void main() {
    vec2 at = uv;
    float heat = 0.0;
    for (int i = 0; i < 3; i++) bend(blasts[i], at, heat);
    color = texture(scene, at) + vec4(0.2, 0.1, 0.0, 0.0) * heat;
}
