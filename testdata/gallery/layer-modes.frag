#version 450
// A paint program's layer modes.
layout(location = 0) in vec2 uv;
layout(push_constant) uniform Layer { int mode; float opacity; };
layout(binding = 0) uniform sampler2D below;
layout(binding = 1) uniform sampler2D above;
layout(location = 0) out vec4 color;

vec3 combine(vec3 b, vec3 a) {
    switch (mode) {
    case 1: return a * b;
    case 2: return a + b - a * b;
    case 3: return mix(2.0 * a * b, 1.0 - 2.0 * (1.0 - a) * (1.0 - b), greaterThan(b, vec3(0.5)));
    case 4: return min(a, b);
    case 5: return abs(a - b);
    case 6: return min(b / max(1.0 - a, 0.25), 1.0);
    case 7: return mix(b - (1.0 - 2.0 * a) * b * (1.0 - b), b + (2.0 * a - 1.0) * (sqrt(b) - b), step(0.5, a));
    }
    return a;
}

void main() {
    vec4 b = texture(below, uv), a = texture(above, uv);
    float cover = a.a * opacity;
    color = vec4(mix(b.rgb, combine(b.rgb, a.rgb), cover), cover + b.a * (1.0 - cover));
}
