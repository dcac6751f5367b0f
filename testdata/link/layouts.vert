#version 450
layout(set = 0, binding = 0) uniform Scene { float unused; layout(row_major) mat2x3 rows; } scene;
layout(location = 0) in vec4 position;
layout(location = 0) out float passed;

void main() {
    passed = scene.rows[1].z;
    gl_Position = position;
}
