#version 450
// Water with two layers of ripples, the sky's reflection, the sun's glitter and foam.
layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 to_eye;
layout(location = 2) in vec4 ripple_uv;
layout(location = 3) in float crest;
layout(binding = 1) uniform Water { vec3 deep_color; vec3 shallow_color; vec3 sun_direction; };
layout(binding = 2) uniform sampler2D ripples;
layout(binding = 3) uniform samplerCube sky;
layout(location = 0) out vec4 color;

void main() {
    vec3 coarse = texture(ripples, ripple_uv.xy).rgb, fine = texture(ripples, ripple_uv.zw).rgb;
    vec2 slope = (coarse.xy + fine.xy - 1.0) * 0.2;
    vec3 n = normalize(normal + vec3(slope.x, 0.0, slope.y)), v = normalize(to_eye);
    vec3 r = reflect(-v, n);
    float fresnel = 0.02 + 0.98 * pow(1.0 - clamp(dot(n, v), 0.0, 1.0), 5.0);
    vec3 body = mix(deep_color, shallow_color, clamp(crest + 0.5, 0.0, 1.0));
    vec3 water = mix(body, texture(sky, r).rgb, fresnel) + pow(max(dot(r, sun_direction), 0.0), 16.0);
    color = vec4(mix(water, vec3(0.95), smoothstep(0.1, 0.5, crest) * fine.b), 0.85 + 0.15 * fresnel);
}
