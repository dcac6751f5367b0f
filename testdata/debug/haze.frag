#version 450
// Moves its own target half way to a grey.

layout(input_attachment_index = 240, binding = 0) uniform subpassInput target;
layout(location = 0) out vec4 color;

void main() {
    vec4 old = subpassLoad(target);
    color = 0.5 * old + 0.25;
}
