#version 450
// A spiral of taps, each of which counts as far as its own blur reaches. Alpha holds the depth.
layout(location = 0) in vec2 uv;
layout(constant_id = 0) const int TAPS = 12;
layout(binding = 0) uniform Lens { vec2 texel; float focus; };
layout(binding = 1) uniform sampler2D scene;
layout(location = 0) out vec4 color;

void main() {
    vec4 center = texture(scene, uv), sum = vec4(center.rgb, 1.0);
    for (int i = 0; i < TAPS; i++) {
        float radius = sqrt((float(i) + 0.5) / float(TAPS)), angle = float(i) * 2.39996;
        vec4 tap = texture(scene, uv + vec2(cos(angle), sin(angle)) * radius * texel);
        sum += vec4(tap.rgb, 1.0) * clamp(abs(tap.a - focus) * 3.0 - radius + 0.5, 0.0, 1.0);
    }
    color = vec4(sum.rgb / sum.a, center.a);
}
