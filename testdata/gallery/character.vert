#version 450
// Two morph targets, then four bones a vertex, lit by spherical harmonics.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 texcoord;
layout(location = 3) in ivec4 joints;
layout(location = 4) in vec4 weights;
layout(location = 5) in vec3 smile_offset;
layout(location = 6) in vec3 blink_offset;
layout(binding = 0) uniform Pose { mat4 view_projection; vec2 morph; mat4 bones[32]; };
layout(binding = 1) uniform Probe { vec3 ambient[9]; };
layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 light;

vec3 irradiance(vec3 n) {
    return ambient[0] + ambient[1] * n.y + ambient[2] * n.z + ambient[3] * n.x + ambient[4] * n.x * n.y
         + ambient[5] * n.y * n.z + ambient[6] * (3.0 * n.z * n.z - 1.0) + ambient[7] * n.x * n.z
         + ambient[8] * (n.x * n.x - n.y * n.y);
}

void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) skin += bones[joints[i]] * weights[i];
    vec3 shaped = position + smile_offset * morph.x + blink_offset * morph.y;
    uv = texcoord;
    light = max(irradiance(normalize(mat3(skin) * normal)), 0.0);
    gl_Position = view_projection * (skin * vec4(shaped, 1.0));
}
