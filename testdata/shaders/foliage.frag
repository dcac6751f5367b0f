#version 450
// Leaves cut out by their alpha, darker near the ground.

layout(location = 0) in vec2 uv;
layout(location = 1) in float height;

layout(set = 0, binding = 1) uniform Material {
    vec3 season;
    float cutoff;
};

layout(set = 0, binding = 2) uniform sampler2D leaves;

layout(location = 0) out vec4 color;

void main() {
    vec4 leaf = texture(leaves, uv);
    if (leaf.a < cutoff) {
        discard;
    }
    float occlusion = smoothstep(-0.5, 1.0, height);
    color = vec4(leaf.rgb * season * occlusion, 1.0);
}
