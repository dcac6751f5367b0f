#version 450
// Each term needs the one before it, and all are read again at the end, so more are alive than there are registers.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    float terms[24];
    float term = uv.x * 0.3 + uv.y * 0.2;
    for (int i = 0; i < 24; i++) {
        term = 0.9 * sin(term + 0.4);
        terms[i] = term + uv.x * 0.01;
        term = terms[i];
    }
    for (int i = 23; i >= 0; i--)
        term = 0.9 * sin(term * terms[i] + uv.y);
    color = vec4(abs(term), abs(uv), 1.0);
}
