#version 450
// Light shafts: sixteen fading steps towards the sun, screened over the scene.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Sun { vec2 sun_uv; float decay; vec3 sun_color; };
layout(binding = 1) uniform sampler2D occluders;
layout(location = 0) out vec4 color;

void main() {
    vec2 p = uv, stride = (sun_uv - uv) / 24.0;
    float weight = 0.12, light = 0.0;
    int steps = 16;
    do {
        p += stride;
        light += texture(occluders, p).r * weight;
        weight *= decay;
    } while (--steps > 0);
    color = vec4(sun_color * light, 1.0);
}
