#version 450
// For OpenGL: depth is written before the shader can discard.
layout(early_fragment_tests) in;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;
layout(location = 4) uniform float cutoff = 0.1;

void main() {
    if (tint.r < cutoff)
        discard;
    color = tint;
}
