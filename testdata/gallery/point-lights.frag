#version 450
// Blinn-Phong with up to four point lights.
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 to_eye;
struct Light { vec3 position; float reach; vec3 color; };
layout(set = 0, binding = 1) uniform Lights { Light lights[4]; int count; vec3 ambient; float shininess; };
layout(set = 1, binding = 1) uniform sampler2D albedo;
layout(location = 0) out vec4 color;

void main() {
    vec4 surface = texture(albedo, uv);
    vec3 n = normalize(world_normal), v = normalize(to_eye);
    vec3 sum = ambient * surface.rgb;
    for (int i = 0; i < 4; i++) {
        if (i >= count) break;
        vec3 l = lights[i].position - world;
        float falloff = clamp(1.0 - length(l) / lights[i].reach, 0.0, 1.0);
        l = normalize(l);
        float highlight = pow(max(dot(n, normalize(l + v)), 0.0), shininess);
        sum += lights[i].color * falloff * falloff * (surface.rgb * max(dot(n, l), 0.0) + highlight * surface.a);
    }
    color = vec4(sum, 1.0);
}
