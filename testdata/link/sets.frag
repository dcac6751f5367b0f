#version 450
// The partner of sets.vert.

layout(set = 1, binding = 0) uniform Scene { vec2 unused; vec2 tint; vec4 table[20][30]; } scene;
layout(location = 0) in vec4 shade;
layout(location = 1) in float spare;
layout(location = 0) out vec4 color;

void main() {
    color = shade * scene.tint.xyxy + scene.table[2][19] * spare;
}
