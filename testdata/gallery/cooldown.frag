#version 450
// An ability's icon, grey in the sector that has still to recharge, inside a ring.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform Ability { float charge; bool usable; };
layout(binding = 1) uniform sampler2D icon;
layout(location = 0) out vec4 color;

void main() {
    vec2 p = uv - 0.5;
    float turn = atan(p.x, p.y) / 6.2831853 + 0.5;
    vec4 texel = texture(icon, uv);
    if (turn > charge || !usable) texel.rgb = vec3(dot(texel.rgb, vec3(0.299, 0.587, 0.114)) * 0.6);
    float ring = 1.0 - smoothstep(0.02, 0.12, abs(length(p) - 0.42));
    color = mix(texel, tint, ring * step(turn, charge));
}
