#version 450
// A button skin whose middle stretches and whose borders do not.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(binding = 0) uniform Skin { vec4 region; vec2 source_border; vec2 target_border; };
layout(binding = 1) uniform sampler2D atlas;
layout(location = 0) out vec4 color;

float slice(float t, float source, float target) {
    if (t < target) return t / target * source;
    if (t > 1.0 - target) return 1.0 - (1.0 - t) / target * source;
    return source + (t - target) / (1.0 - 2.0 * target) * (1.0 - 2.0 * source);
}

void main() {
    vec2 sliced = vec2(slice(uv.x, source_border.x, target_border.x), slice(uv.y, source_border.y, target_border.y));
    color = texture(atlas, region.xy + sliced * region.zw) * tint;
}
