#version 450
// Dual quaternion skinning with two bones, and as many lights as the scene has.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec3 joints_and_weight;
layout(binding = 0) uniform Rig { mat4 view_projection; vec4 real[16]; vec4 dual[16]; };
layout(binding = 1) uniform Lights { int count; vec4 light_position[8]; vec4 light_color[8]; };
layout(location = 0) out vec3 shade;
layout(location = 1) out vec2 weave;

vec3 rotate(vec4 q, vec3 v) {
    return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}

void main() {
    ivec2 joint = ivec2(joints_and_weight.xy * 15.0);
    float first = joints_and_weight.z, second = 1.0 - first;
    if (dot(real[joint.x], real[joint.y]) < 0.0) second = -second;
    vec4 r = real[joint.x] * first + real[joint.y] * second, d = dual[joint.x] * first + dual[joint.y] * second;
    float size = length(r);
    r /= size;
    d /= size;
    vec3 world = rotate(r, position) + 2.0 * (r.w * d.xyz - d.w * r.xyz + cross(r.xyz, d.xyz));
    vec3 n = rotate(r, normal);
    shade = vec3(0.15);
    for (int i = 0; i < count; i++) {
        vec3 l = light_position[i].xyz - world;
        float wrapped = dot(n, normalize(l)) * 0.5 + 0.5;
        if (wrapped < 0.1) continue;
        shade += light_color[i].rgb * wrapped / (1.0 + dot(l, l));
    }
    weave = position.xy * 6.0;
    gl_Position = view_projection * vec4(world, 1.0);
}
