#version 450
// Four trochoidal waves, with the normal that they give.
layout(location = 0) in vec2 position;
struct Wave { vec2 direction; float steepness; float frequency; };
layout(binding = 0) uniform Sea { mat4 view_projection; vec3 eye; float time; Wave waves[4]; } sea;
layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 to_eye;
layout(location = 2) out vec4 ripple_uv;
layout(location = 3) out float crest;

void main() {
    vec3 point = vec3(position.x, 0.0, position.y), along = vec3(1, 0, 0), across = vec3(0, 0, 1);
    for (int i = 0; i < 4; i++) {
        Wave wave = sea.waves[i];
        vec2 d = normalize(wave.direction);
        float phase = wave.frequency * dot(d, position) - sqrt(9.8 * wave.frequency) * sea.time;
        float s = sin(phase) * wave.steepness, c = cos(phase) * wave.steepness;
        point += vec3(d.x * c, s, d.y * c) / wave.frequency;
        along += vec3(-d.x * s, c, -d.y * s) * d.x;
        across += vec3(-d.x * s, c, -d.y * s) * d.y;
    }
    normal = normalize(cross(across, along));
    to_eye = sea.eye - point;
    ripple_uv = position.xyxy * vec4(0.4, 0.4, 0.9, 0.9) + sea.time * vec4(0.03, 0.01, -0.02, 0.04);
    crest = point.y;
    gl_Position = sea.view_projection * vec4(point, 1.0);
}
