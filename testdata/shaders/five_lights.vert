#version 450
// A mesh with tangents, in world space.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 texcoord;

layout(set = 0, binding = 0) uniform Object {
    mat4 view_projection;
    mat4 model;
} object;

layout(location = 0) out vec3 world;
layout(location = 1) out vec2 uv;
layout(location = 2) out mat3 basis;

void main() {
    vec3 up = normalize(mat3(object.model) * normal);
    vec3 along = normalize(mat3(object.model) * tangent.xyz);
    basis = mat3(along, cross(up, along) * tangent.w, up);
    world = (object.model * vec4(position, 1.0)).xyz;
    uv = texcoord;
    gl_Position = object.view_projection * vec4(world, 1.0);
}
