#version 450
// Exposure, a filmic curve, a hue shift, a vignette and a colour table stored as a strip.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Grade { float gain; float hue_angle; float saturation; float vignette; };
layout(binding = 1) uniform sampler2D scene;
layout(binding = 2) uniform sampler2D glow;
layout(binding = 3) uniform sampler2D table;
layout(location = 0) out vec4 color;

vec3 look_up(vec3 c) {
    float slice = c.b * 3.0, lower = floor(slice);
    vec2 at = vec2((c.r * 0.75 + 0.125 + lower) / 4.0, c.g * 0.75 + 0.125);
    return mix(texture(table, at).rgb, texture(table, at + vec2(0.25, 0.0)).rgb, slice - lower);
}

void main() {
    vec3 c = (texture(scene, uv).rgb + texture(glow, uv).rgb * 0.4) * gain;
    c = c * (2.4 * c + 0.05) / (c * (2.4 * c + 0.6) + 0.15);
    const vec3 grey_axis = vec3(0.57735);
    c = c * cos(hue_angle) + cross(grey_axis, c) * sin(hue_angle) + grey_axis * dot(grey_axis, c) * (1.0 - cos(hue_angle));
    c = clamp(mix(vec3(dot(c, vec3(0.2126, 0.7152, 0.0722))), c, saturation), 0.0, 1.0);
    vec2 p = uv - 0.5;
    color = vec4(mix(c, look_up(c), 0.3) * (1.0 - vignette * dot(p, p)), 1.0);
}
