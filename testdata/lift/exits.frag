#version 450
// Early exits, each of which builds on the work of the one before.
layout(constant_id = 0) const int shape = 0;
layout(binding = 0) uniform Blur {
    vec2 stride;
    int count;
} blur;
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

#define EXIT x = fract(x.yzwx * 1.25 + x); if (x.x > 0.9) return x;
#define TEN(it) it it it it it it it it it it

vec4 first(vec4 x) {
    TEN(TEN(EXIT))
    return x.wzyx;
}

void main() {
    result = vec4(0.0);
    if (shape == 0) {
        for (int i = 0; i < 12; i++) {
            if (i >= blur.count) break;
            result += texture(image, uv + float(i) * blur.stride) / 12.0;
        }
    } else if (shape == 1) {
        for (int i = 0; i < 12; i++) {
            result += texture(image, uv + float(i) * blur.stride) * (1.0 - result.a);
            if (result.a > 0.95) break;
        }
    } else {
        result = first(texture(image, uv));
    }
}
