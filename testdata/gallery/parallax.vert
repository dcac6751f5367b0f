#version 450
// Brings the light and the eye into tangent space.
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 texcoord;
layout(binding = 0) uniform Transforms { mat4 model; mat4 view_projection; vec3 eye; vec3 light_direction; };
layout(location = 0) out Surface { vec2 uv; vec3 view; vec3 light; } surface;

void main() {
    mat3 to_world = transpose(inverse(mat3(model)));
    vec3 n = normalize(to_world * normal), t = normalize(mat3(model) * tangent.xyz);
    t = normalize(t - n * dot(t, n));
    mat3 basis = mat3(t, cross(n, t) * sign(tangent.w), n);
    vec4 world = model * vec4(position, 1.0);
    surface.uv = texcoord;
    surface.view = (eye - world.xyz) * basis;
    surface.light = light_direction * basis;
    gl_Position = view_projection * world;
}
