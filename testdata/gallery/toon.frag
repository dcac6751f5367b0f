#version 450
// Cel shading from a ramp, with a rim light and a hard highlight.
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 to_eye;
layout(set = 1, binding = 1) uniform Style { vec3 light_direction; vec3 rim_color; vec3 shadow_tint; float rim_start; };
layout(set = 1, binding = 2) uniform sampler2D paint;
layout(set = 1, binding = 3) uniform sampler2D ramp;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(gl_FrontFacing ? world_normal : -world_normal), v = normalize(to_eye);
    float lambert = dot(n, light_direction) * 0.5 + 0.5;
    float band = texture(ramp, vec2(lambert, 0.5)).r;
    vec3 base = texture(paint, uv).rgb;
    float rim = smoothstep(rim_start, rim_start + 0.2, 1.0 - max(dot(n, v), 0.0));
    float glint = step(0.96, dot(n, normalize(v + light_direction)));
    color = vec4(mix(base * shadow_tint, base, band) + rim_color * rim * lambert + glint * 0.3, 1.0);
}
