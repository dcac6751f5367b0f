#version 450

layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 uv;

layout(binding = 0) uniform Wave {
    int ripples;
};

void main() {
    vec2 middle = corner * 0.5;
    float lift = 0.0;
    for (int i = 0; i < ripples; i++) {
        lift += 0.125;
    }
    uv = middle + 0.5 + lift;
    gl_Position = vec4(corner, 0.0, 1.0);
}
