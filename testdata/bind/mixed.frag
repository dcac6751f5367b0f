#version 450
// Discards, and reads its position and uniforms of both number formats.
layout(constant_id = 7) const int BANDS = 4;
layout(constant_id = 8) const bool SIGNED = true;
layout(location = 0) in vec4 shade;
layout(location = 1) flat in vec2 cell;
layout(location = 0) out vec4 color;
layout(set = 0, binding = 1) uniform Look { vec4 tint; bvec2 swaps; int rows; } look;

void main() {
    if (gl_FragCoord.y < float(look.rows))
        discard;
    vec4 mixed = shade * look.tint + vec4(cell, gl_FragCoord.xy) / float(8 * BANDS);
    color = abs(vec4(look.swaps.x ? mixed.yx : mixed.xy, look.swaps.y == SIGNED ? mixed.wz : mixed.zw));
}
