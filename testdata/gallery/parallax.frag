#version 450
// Steps into a height map until the ray is below it, then lights that point from a normal map.
layout(location = 0) in Surface { vec2 uv; vec3 view; vec3 light; } surface;
layout(constant_id = 0) const int LAYERS = 6;
layout(binding = 1) uniform Wall { float depth_step; vec3 light_color; };
layout(binding = 2) uniform sampler2D bricks;
layout(binding = 3) uniform sampler2D normal_and_height;
layout(location = 0) out vec4 color;

void main() {
    vec3 v = normalize(surface.view);
    vec2 stride = v.xy * depth_step / float(LAYERS), uv = surface.uv;
    for (int layer = 1; layer <= LAYERS; layer++) {
        if (texture(normal_and_height, uv).a < float(layer) / float(LAYERS)) break;
        uv -= stride;
    }
    vec3 n = normalize(vec3(texture(normal_and_height, uv).xy * 2.0 - 1.0, 1.0)), l = normalize(surface.light);
    float shine = pow(max(dot(reflect(-l, n), v), 0.0), 8.0);
    color = vec4(texture(bricks, uv).rgb * (0.2 + light_color * max(dot(n, l), 0.0)) + 0.3 * shine, 1.0);
}
