#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
#endif
layout(location = 0) in vec4 blended;
layout(location = 1) flat in float last;
layout(location = 0) out vec4 color;

void main() {
    color = MODE == 0 ? vec4(blended.rg, last, gl_FrontFacing ? 1.0 : 0.5) : vec4(gl_PointCoord, blended.b, 1.0);
}
