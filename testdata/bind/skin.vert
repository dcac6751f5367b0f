#version 450
// A palette of 52 bones, which is most of the vertex constants.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 joints;
layout(location = 2) in vec4 weights;
layout(location = 0) out vec4 shade;
layout(set = 0, binding = 0) uniform Skin { mat4 bones[52]; } skin;

void main() {
    vec4 posed = skin.bones[int(joints.x)] * position * weights.x;
    posed += skin.bones[int(joints.y)] * position * weights.y;
    gl_Position = posed;
    shade = weights;
}
