#version 450
// A textured, normal-mapped surface under a sun and four point lights, with Blinn-Phong highlights.

layout(location = 0) in vec3 world;
layout(location = 1) in vec2 uv;
layout(location = 2) in mat3 basis;

struct Lamp {
    vec3 position;
    float falloff;
    vec3 color;
};

layout(set = 0, binding = 1) uniform Scene {
    vec3 eye;
    float shininess;
    vec3 ambient;
    vec3 to_sun;
    vec3 sun_color;
    Lamp lamps[4];
} scene;

layout(set = 1, binding = 0) uniform sampler2D albedo_map;
layout(set = 1, binding = 1) uniform sampler2D normal_map;

layout(location = 0) out vec4 color;

vec3 shade(vec3 normal, vec3 to_eye, vec3 to_light, vec3 light, vec4 albedo) {
    float diffuse = max(dot(normal, to_light), 0.0);
    float highlight = pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), scene.shininess);
    return light * (albedo.rgb * diffuse + albedo.a * highlight);
}

void main() {
    vec4 albedo = texture(albedo_map, uv);
    vec3 normal = normalize(basis * (texture(normal_map, uv).xyz * 2.0 - 1.0));
    vec3 to_eye = normalize(scene.eye - world);

    vec3 total = scene.ambient * albedo.rgb + shade(normal, to_eye, scene.to_sun, scene.sun_color, albedo);
    for (int i = 0; i < 4; i++) {
        vec3 offset = scene.lamps[i].position - world;
        float range = length(offset);
        float strength = 1.0 / (1.0 + scene.lamps[i].falloff * range * range);
        total += shade(normal, to_eye, offset / range, scene.lamps[i].color * strength, albedo);
    }
    color = vec4(total, 1.0);
}
