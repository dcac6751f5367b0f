#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

float hash(vec2 p) {
    float phase = dot(p, vec2(12.9898, 78.233));
    return fract(sin(phase) * 43758.5453);
}

void main() {
    vec3 sky = mix(vec3(0.9, 0.6, 0.3), vec3(0.2, 0.4, 0.8), uv.y);
    float grain = hash(uv) - 0.5;
    color = vec4(sky + 0.2 * grain, 1.0);
}
