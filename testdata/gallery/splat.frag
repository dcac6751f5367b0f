#version 450
// Four ground layers, blended by a splat map and by their own heights.
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 uv;
layout(set = 1, binding = 1) uniform Ground { vec4 layer_scale; vec3 sun_direction; };
layout(set = 1, binding = 2) uniform sampler2D splat_map;
layout(set = 1, binding = 3) uniform sampler2D layers[4];
layout(location = 0) out vec4 color;

void main() {
    vec4 texels[4], weight = texture(splat_map, uv);
    for (int i = 0; i < 4; i++) {
        texels[i] = texture(layers[i], uv * layer_scale[i]);
        weight[i] += texels[i].a;
    }
    weight = max(weight - max(max(weight.x, weight.y), max(weight.z, weight.w)) + 0.7, 0.0);
    vec3 ground = vec3(0.0);
    for (int i = 0; i < 4; i++) ground += texels[i].rgb * weight[i];
    color = vec4(ground / dot(weight, vec4(1.0)) * (0.6 + 0.4 * dot(normalize(world_normal), sun_direction)), 1.0);
}
