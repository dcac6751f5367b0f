#version 450
// One direction of a tent filter. The loop unrolls, since its bound is a specialization constant.

layout(constant_id = 0) const int RADIUS = 3;

layout(location = 0) in vec2 uv;

layout(push_constant) uniform Pass {
    vec2 texel_step;
};

layout(set = 0, binding = 0) uniform sampler2D scene;

layout(location = 0) out vec4 color;

float weight(int tap) {
    float width = float(RADIUS + 1);
    return (width - abs(float(tap))) / (width * width);
}

void main() {
    vec3 sum = vec3(0.0);
    for (int tap = -RADIUS; tap <= RADIUS; tap++) {
        vec3 texel = texture(scene, uv + texel_step * float(tap)).rgb;
        sum += texel * weight(tap);
    }
    color = vec4(sum, 1.0);
}
