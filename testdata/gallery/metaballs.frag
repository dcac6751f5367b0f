#version 450
// Marches a ray through two merging spheres above a floor.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Scene { float time; vec3 ball_color; };
layout(location = 0) out vec4 color;

float field(vec3 p) {
    vec3 orbit = vec3(cos(time), sin(time), 0.0) * 0.45;
    float a = length(p - orbit) - 0.6, b = length(p + orbit) - 0.5;
    float h = max(0.4 - abs(a - b), 0.0);
    return min(min(a, b) - h * h / 1.6, p.y + 1.2);
}

void main() {
    vec3 origin = vec3(0.0, 0.0, 2.0), ray = normalize(vec3(uv * 2.0 - 1.0, -1.5));
    float travelled = 0.5;
    for (int i = 0; i < 8; i++) {
        float clearance = field(origin + ray * travelled);
        if (clearance < 0.01 || travelled > 5.0) break;
        travelled += clearance;
    }
    vec3 hit = origin + ray * travelled;
    float lit = clamp((field(hit + vec3(0.1, 0.15, 0.1)) - field(hit)) * 5.0, 0.0, 1.0);
    color = vec4(mix(ball_color * (0.2 + lit), vec3(0.5, 0.6, 0.8), 1.0 - exp2(-0.08 * travelled * travelled)), 1.0);
}
