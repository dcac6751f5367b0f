#version 450
// A mesh in world space, with distance fog.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texcoord;

layout(set = 0, binding = 0) uniform Camera {
    mat4 view_projection;
    vec3 eye;
    float fog_density;
} camera;

layout(push_constant) uniform Object {
    mat4 model;
} object;

layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec3 to_eye;
layout(location = 2) out vec2 uv;
layout(location = 3) out float visibility;

float fog(float range) {
    float depth = range * camera.fog_density;
    return exp2(-depth * depth);
}

void main() {
    vec4 world = object.model * vec4(position, 1.0);
    world_normal = mat3(object.model) * normal;
    to_eye = camera.eye - world.xyz;
    uv = texcoord;
    visibility = fog(length(to_eye));
    gl_Position = camera.view_projection * world;
}
