#version 450
layout(constant_id = 7) const int taps = 2;
layout(binding = 0) uniform Table {
    float weights[4];
} table;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 result;

void main() {
    if (v.w < 0.0) discard;
    if (v.w > 9.0) discard;
    result = vec4(0.0);
    for (int i = 0; i < taps; i++) result.x += v.x;
    for (int i = 0; i < min(int(v.y), 3); i++) result.y += 10.0;
    for (int i = 0; i < int(v.z); i++) result.z += table.weights[i];
    for (int i = clamp(int(v.z), 0, 3); i > clamp(int(v.y), 0, 3); i--) result.w += 1.0;
    float unused = 0.0;
    while (unused < v.x) unused += 0.5;
}
