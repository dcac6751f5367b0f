#version 450
// Disagrees with sets.vert in three ways.

layout(set = 0, binding = 0) uniform Scene { vec3 tint; } scene;
layout(location = 0) flat in ivec4 shade;
layout(location = 5) in float fog;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(scene.tint, 1.0);
    color *= vec4(shade);
    color *= fog;
}
