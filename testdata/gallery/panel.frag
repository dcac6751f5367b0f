#version 450
// A box with four corner radii, a border, a gradient, a shadow and a clip rectangle.
layout(location = 1) in vec4 tint;
layout(location = 2) in vec2 local;
layout(binding = 0) uniform Panel { vec4 radii; vec4 border_color; vec4 lower_color; vec4 clip; vec2 extent; float border; };
layout(location = 0) out vec4 color;

float box(vec2 p) {
    vec2 side = p.x > 0.0 ? radii.xy : radii.zw;
    float radius = p.y > 0.0 ? side.x : side.y;
    vec2 q = abs(p) - extent + radius;
    return min(max(q.x, q.y), 0.0) + length(max(q, 0.0)) - radius;
}

void main() {
    if (any(lessThan(gl_FragCoord.xy, clip.xy)) || any(greaterThan(gl_FragCoord.xy, clip.zw))) discard;
    float d = box(local);
    vec4 fill = mix(tint, lower_color, clamp(local.y / extent.y * 0.5 + 0.5, 0.0, 1.0));
    fill = mix(fill, border_color, smoothstep(-border - 0.05, -border + 0.05, d));
    float shadow = 0.4 * (1.0 - smoothstep(-0.1, 0.3, box(local - vec2(0.05, 0.1))));
    color = mix(vec4(0.0, 0.0, 0.0, shadow), fill, clamp(0.5 - d * 10.0, 0.0, 1.0));
}
