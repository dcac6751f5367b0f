#version 450
// Every type and layout of uniform, from three buffers, with the point size and a flat varying.
layout(constant_id = 3) const float SPREAD = 0.25;
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 shade;
layout(location = 1) flat out vec2 cell;
layout(set = 1, binding = 2) uniform Object {
    layout(row_major) mat3 turns[3];
    vec3 offsets[5];
    int pick;
    uint count;
    bool dims;
    float unread;
} object;
layout(push_constant) uniform Push { layout(offset = 16) vec2 scale; } push;

void main() {
    int which = clamp(object.pick, 0, 2);
    vec3 turned = object.turns[which] * vec3(position, 1.0) + object.offsets[which];
    shade = vec4(turned * SPREAD, float(object.count) / 8.0) * (object.dims ? 0.5 : 1.0);
    cell = position * push.scale;
    gl_Position = vec4(position, 0.0, 1.0);
    gl_PointSize = 2.0 + float(gl_InstanceIndex);
}
