#version 450
layout(binding = 0) uniform sampler2DMS image;
layout(binding = 1) buffer Counters {
    uint hits;
} counters;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 result;

void main() {
    vec4 unused = texelFetch(image, ivec2(v.xy), 0);
    result = texelFetch(image, ivec2(v.xy), 2);
    while (result.x < v.z) result.x *= 2.0;
    counters.hits = 1u;
    result.y = float(floatBitsToInt(v.x) - floatBitsToInt(v.y));
    gl_FragDepth = v.w;
}
