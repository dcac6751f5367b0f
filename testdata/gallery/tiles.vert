#version 450
// A tile of a map. One integer holds its place in the atlas, whether it is mirrored, and its palette.
layout(location = 0) in vec2 corner;
layout(location = 1) in vec2 position;
layout(location = 2) in int tile;
layout(push_constant) uniform Map { mat3 to_clip; };
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int palette;

void main() {
    vec2 inside = (tile & 16) != 0 ? vec2(1.0 - corner.x, corner.y) : corner;
    uv = (vec2(tile & 3, (tile >> 2) & 3) + inside) / 4.0;
    palette = tile >> 5;
    gl_Position = vec4((to_clip * vec3(position + corner, 1.0)).xy, 0.0, 1.0);
}
