#version 450
// A user interface quad in pixels, with a colour for each corner.
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 texcoord;
layout(location = 2) in vec4 vertex_color;
layout(push_constant) uniform View { vec2 scale; vec2 translate; } view;
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;
layout(location = 2) out vec2 local;

void main() {
    uv = texcoord;
    tint = vertex_color;
    local = position;
    gl_Position = vec4(position * view.scale + view.translate, 0.0, 1.0);
}
