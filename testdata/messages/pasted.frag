#version 450
#extension GL_GOOGLE_cpp_style_line_directive : require
// An engine's preprocessor has pasted a library into this file, and left directives to say so.
#pragma profilepragma blendoperation(gl_FragColor, GL_FUNC_ADD, GL_ONE, GL_ONE, GL_FUNC_ADD, GL_ONE, GL_ONE)
#line 3 "sprites.glsl"
vec2 corner() {
    return fract(sin(gl_PointCoord) * 43758.5);
}
#line 3 "main.glsl"
layout(location = 0) out vec4 color;
void main() { color = vec4(corner(), 0.0, 1.0); }
