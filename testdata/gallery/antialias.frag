#version 450
// Finds the direction of an edge from the brightness around a pixel, and blurs along it.
layout(location = 0) in vec2 uv;
layout(push_constant) uniform Frame { vec2 texel; };
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 color;

vec3 at(vec2 pixels) { return texture(scene, uv + pixels * texel).rgb; }
float brightness(vec3 c) { return dot(c, vec3(0.3, 0.59, 0.11)); }

void main() {
    vec3 middle = at(vec2(0.0));
    vec4 corners = vec4(brightness(at(vec2(-1, -1))), brightness(at(vec2(1, -1))),
                        brightness(at(vec2(-1, 1))), brightness(at(vec2(1, 1))));
    vec2 highs = max(corners.xy, corners.zw), lows = min(corners.xy, corners.zw);
    float high = max(max(highs.x, highs.y), brightness(middle)), low = min(min(lows.x, lows.y), brightness(middle));
    if (high - low < max(0.05, high * 0.125)) {
        color = vec4(middle, 1.0);
        return;
    }
    vec2 along = vec2(dot(corners, vec4(-1, -1, 1, 1)), dot(corners, vec4(1, -1, 1, -1)));
    along = clamp(along / (min(abs(along.x), abs(along.y)) + 0.5), -2.0, 2.0);
    vec3 near = 0.5 * (at(along * -0.17) + at(along * 0.17));
    vec3 far = 0.5 * near + 0.25 * (at(along * -0.5) + at(along * 0.5));
    color = vec4(brightness(far) < low || brightness(far) > high ? near : far, 1.0);
}
