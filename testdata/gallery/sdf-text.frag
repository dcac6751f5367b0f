#version 450
// Distance field text with an outline and a drop shadow, smoothed by derivatives.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform Style { vec4 outline_color; vec4 shadow_color; vec2 shadow_offset; float outline; };
layout(binding = 1) uniform sampler2D atlas;
layout(location = 0) out vec4 color;

vec4 over(vec4 top, vec4 bottom) {
    return top + bottom * (1.0 - top.a);
}

vec4 layer(vec4 paint, float distance, float edge, float blur) {
    return vec4(paint.rgb, 1.0) * paint.a * smoothstep(edge - blur, edge + blur, distance);
}

void main() {
    float distance = texture(atlas, uv).a;
    float blur = 0.15 + length(fwidth(uv));
    vec4 shadow = layer(shadow_color, texture(atlas, uv - shadow_offset).a, 0.5, 0.3);
    color = over(layer(tint, distance, 0.5, blur), over(layer(outline_color, distance, 0.5 - outline, blur), shadow));
}
