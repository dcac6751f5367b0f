#version 450
// A plant on a small skeleton, swaying in the wind.

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 texcoord;
layout(location = 2) in vec2 joints;
layout(location = 3) in float blend;

layout(set = 0, binding = 0) uniform Scene {
    mat4 view_projection;
    vec2 wind;
    float time;
    mat4 bones[8];
};

layout(location = 0) out vec2 uv;
layout(location = 1) out float height;

vec4 skin(vec4 point) {
    vec4 first = bones[int(joints.x)] * point;
    vec4 second = bones[int(joints.y)] * point;
    return mix(first, second, blend);
}

void main() {
    vec4 world = skin(vec4(position, 1.0));
    world.xz += wind * sin(time + world.x) * position.y;
    uv = texcoord;
    height = position.y;
    gl_Position = view_projection * world;
}
