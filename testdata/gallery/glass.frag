#version 450
// Glass that splits light: one refraction for each channel, and a reflection.
layout(location = 1) in vec3 world_normal;
layout(location = 3) in vec3 to_eye;
layout(push_constant) uniform Glass { vec3 eta; float reflectance; vec4 tint; } glass;
layout(set = 0, binding = 1) uniform samplerCube environment;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(world_normal), ray = -normalize(to_eye), through;
    n = faceforward(n, ray, n);
    for (int channel = 0; channel < 3; channel++) {
        through[channel] = texture(environment, refract(ray, n, glass.eta[channel]))[channel];
    }
    float mirror = mix(pow(1.0 + dot(ray, n), 3.0), 1.0, glass.reflectance);
    color = vec4(mix(through * glass.tint.rgb, texture(environment, reflect(ray, n)).rgb, mirror), glass.tint.a);
}
