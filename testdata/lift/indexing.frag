#version 450
struct Lamp {
    vec3 colour;
    float reach[2];
};
layout(set = 1, binding = 2) uniform Scene {
    layout(row_major) mat2 turn[3];
    Lamp lamps[1000];
    vec2 grid[3][5];
} scene;
layout(binding = 3) uniform texture2D sheets[3];
layout(binding = 4) uniform sampler smoothly;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 result;

void main() {
    ivec4 at = ivec4(v);
    float local[3] = float[3](1.0, 2.0, 3.0);
    local[at.x] = 50.0;
    result.x = scene.grid[at.x][at.y].y;
    result.y = local[at.z];
    result.z = scene.lamps[700].reach[1];
    result.w = texture(sampler2D(sheets[at.z], smoothly), v.xy).x;
}
