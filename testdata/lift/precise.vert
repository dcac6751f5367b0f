#version 450
layout(location = 0) in vec4 v;
layout(location = 0) out float loose;
layout(location = 1) out float exact;
invariant gl_Position;

void main() {
    loose = sin(v.x);
    precise float sum = v.y + v.z;
    exact = sum;
    gl_Position = vec4(cos(v.w));
}
