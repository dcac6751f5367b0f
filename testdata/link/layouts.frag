#version 450
struct Light { vec3 color; float weights[2]; };
layout(set = 1, binding = 0) uniform Scene { mat3 columns; Light lights[2]; } scene;
layout(push_constant) uniform Choice { layout(offset = 8) int light; float gains[3]; } choice;
layout(location = 0) in float passed;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(passed, scene.columns[2].y, scene.lights[choice.light].weights[1], choice.gains[2]) / 255.0;
}
