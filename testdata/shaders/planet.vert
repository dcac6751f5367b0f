#version 450
// A full-screen pass that hands on its clip position.

layout(location = 0) in vec2 position;

layout(location = 0) out vec2 point;

void main() {
    point = position * 1.25;
    gl_Position = vec4(position, 0.0, 1.0);
}
