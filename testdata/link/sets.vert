#version 450
// A block that has the name of the fragment stage's, in another set; and a varying that is never written.

layout(location = 0) in vec4 position;
layout(set = 0, binding = 0) uniform Scene { vec4 tint; } scene;
layout(location = 0) out vec4 shade;
layout(location = 1) out float spare;

void main() {
    shade = scene.tint;
    gl_Position = position;
}
