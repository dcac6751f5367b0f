#version 450
#extension GL_EXT_debug_printf : require

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

struct Lamp {
    vec2 place;
    float power[2];
};

void main() {
    if (uv.y > 0.875) discard;
    Lamp lamp;
    lamp.place = uv * 2.0;
    lamp.power[1] = max(uv.x, 0.25);
    float sum = 0.0;
    for (int i = 0; i < 3; i++) {
        if (sum > 1.0) break;
        sum += lamp.place.x;
        float unused = sum * 3.0;
        debugPrintfEXT("trip %d: %.2f at %.3v2f", i, unused, uv);
    }
    float edge = uv.x < 0.5 ? lamp.power[1] : clamp(sum * uv.y, 0.0, 1.0);
    float blend = mix(edge, uv.y, uv.x);
    color = vec4(sum * 0.25, blend * blend, sqrt(uv.y - 0.25), 1.0);
}
