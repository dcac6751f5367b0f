#version 450
// A textured, tinted quad, as a 2D game or a user interface draws it.

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texcoord;
layout(location = 2) in vec4 color;

layout(set = 0, binding = 0) uniform Screen {
    vec2 scale;
    vec2 offset;
};

layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;

void main() {
    uv = texcoord;
    tint = color;
    gl_Position = vec4(position * scale + offset, 0.0, 1.0);
}
