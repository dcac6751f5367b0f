#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
#endif
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out vec4 third;

void main() {
    // Whole bytes, so that a logic operation has the same bits to work on everywhere.
    vec2 pixel = floor(gl_FragCoord.xy);
    first = vec4(pixel * 7.0, pixel.x * 3.0 + pixel.y * 5.0, 90.0 + pixel.y) / 256.0;
    first = MODE == 1 ? vec4(uv, 1.0 - uv.x, 0.2 + 0.6 * uv.y) : first * (256.0 / 255.0);
    second = vec4(uv.yx * 1.5 - 0.25, 0.3, uv.x);
    third = vec4(uv * 5.0 - 1.5, uv.x * uv.y * 3.0, 1.25 - uv.y);
    if (MODE == 2 && uv.x + uv.y > 1.4) {
        discard;
    }
}
