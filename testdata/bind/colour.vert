#version 450
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 shade;

void main() {
    shade = vec4(0.5 + 0.4 * position, 0.3 - 0.2 * position.x, 0.9);
    gl_Position = vec4(position, 0.0, 1.0);
}
