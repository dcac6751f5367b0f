#version 450
// A banded planet with an atmosphere, drawn from no textures at all.

layout(location = 0) in vec2 point;
layout(location = 0) out vec4 color;

const vec3 SUN = vec3(-0.60, 0.48, 0.64);

vec3 bands(vec3 normal) {
    float swirl = 0.06 * sin(7.0 * normal.x + 5.0 * normal.y);
    float band = sin(16.0 * (normal.y - 0.3 * normal.x + swirl));
    return mix(vec3(0.80, 0.42, 0.22), vec3(0.98, 0.86, 0.66), 0.5 + 0.5 * band);
}

void main() {
    float radius2 = dot(point, point);
    vec3 normal = vec3(point, sqrt(max(1.0 - radius2, 0.0)));
    vec3 ground = bands(normal) * max(dot(normal, SUN), 0.04);
    float air = exp2(-9.0 * abs(radius2 - 1.0));
    vec3 body = radius2 < 1.0 ? ground : vec3(0.02, 0.02, 0.06);
    color = vec4(body + vec3(0.15, 0.30, 0.60) * air, 1.0);
}
