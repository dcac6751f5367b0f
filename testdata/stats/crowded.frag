#version 450
// More values are alive at once than there are registers, so some spill.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

const int COUNT = 32;

float advance(float state) {
    return fract(state * state + uv.y);
}

void main() {
    float history[COUNT];
    float state = uv.x;
    for (int i = 0; i < COUNT; i++) {
        state = advance(state);
        history[i] = state;
    }
    for (int i = COUNT - 2; i >= 0; i--)
        state = abs(state * 0.75 - history[i]);
    color = vec4(state);
}
