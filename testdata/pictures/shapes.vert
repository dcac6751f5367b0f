#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 paint;
layout(location = 0) out vec4 blended;
layout(location = 1) flat out float last;

void main() {
    gl_Position = position;
    gl_PointSize = 1.0 + 8.0 * paint.a;
    blended = paint;
    last = paint.g;
}
