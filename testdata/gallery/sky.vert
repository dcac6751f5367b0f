#version 450
// A sky dome at the far plane.
layout(location = 0) in vec3 position;
layout(binding = 0) uniform Camera { mat4 view; mat4 projection; };
layout(location = 0) out vec3 ray;

void main() {
    ray = position;
    gl_Position = (projection * vec4(mat3(view) * position, 1.0)).xyww;
}
