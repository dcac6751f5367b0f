#version 450
// For OpenGL: two attributes share a location, and a uniform has an initializer.
layout(location = 0) in vec4 position;
layout(location = 1, component = 0) in float low;
layout(location = 1, component = 1) in vec2 high;
layout(location = 0) out vec4 tint;

struct Gain {
    uint steps;
    vec2 scales[2];
};
layout(location = 0) uniform Gain gain = Gain(2u, vec2[](vec2(9.0, 9.0), vec2(9.0, 0.25)));

void main() {
    gl_Position = position;
    tint = vec4(low, high, float(gain.steps) * gain.scales[1].y);
}
