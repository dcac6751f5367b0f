#version 450
// Blinn-Phong shading of a textured surface under one distant light.

layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec3 to_eye;
layout(location = 2) in vec2 uv;
layout(location = 3) in float visibility;

layout(set = 1, binding = 0) uniform Light {
    vec3 direction;
    float shininess;
    vec3 color;
    vec3 ambient;
    vec3 fog_color;
} light;

layout(set = 1, binding = 1) uniform sampler2D albedo;

layout(location = 0) out vec4 color;

vec4 surface() {
    return texture(albedo, uv);
}

float highlight(vec3 normal) {
    vec3 halfway = normalize(normalize(to_eye) + light.direction);
    return pow(max(dot(normal, halfway), 0.001), light.shininess);
}

vec4 shade(vec3 normal) {
    vec4 base = surface();
    float diffuse = max(dot(normal, light.direction), 0.0);
    vec3 lit = base.rgb * (light.ambient + light.color * diffuse);
    return vec4(lit + light.color * highlight(normal), base.a);
}

void main() {
    vec4 shaded = shade(normalize(world_normal));
    color = vec4(mix(light.fog_color, shaded.rgb, visibility), shaded.a);
}
