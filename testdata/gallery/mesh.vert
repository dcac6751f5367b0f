#version 450
// A static mesh, lit in world space.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texcoord;
layout(set = 0, binding = 0) uniform Camera { mat4 view_projection; vec3 eye; } camera;
layout(set = 1, binding = 0) uniform Object { mat4 model; } object;
layout(location = 0) out vec3 world;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 uv;
layout(location = 3) out vec3 to_eye;

void main() {
    vec4 point = object.model * vec4(position, 1.0);
    world = point.xyz;
    world_normal = mat3(object.model) * normal;
    uv = texcoord;
    to_eye = camera.eye - point.xyz;
    gl_Position = camera.view_projection * point;
}
