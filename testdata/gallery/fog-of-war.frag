#version 450
// What six units can see, merged into the explored map by keeping the maximum.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Units { vec3 units[6]; };
layout(location = 0) out vec4 color;

void main() {
    float seen = 0.0;
    for (int i = 0; i < 6; i++) seen = max(seen, 1.0 - distance(uv, units[i].xy) / (0.1 + units[i].z * 0.4));
    color = vec4(seen, seen * seen, 0.0, 1.0);
}
