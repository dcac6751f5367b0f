#version 450
// A metallic-roughness material under a sun, a lamp and an environment map, tone mapped.
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec3 to_eye;
layout(set = 0, binding = 1) uniform Sky { vec3 sun_direction; vec3 sun_color; vec3 lamp_position; vec3 lamp_color; float gain; };
layout(push_constant) uniform Material { vec4 base_color; vec3 emissive; float metal; } material;
layout(set = 1, binding = 1) uniform sampler2D base_map;
layout(set = 1, binding = 2) uniform sampler2D surface_map;
layout(set = 0, binding = 2) uniform samplerCube environment;
layout(location = 0) out vec4 color;

const float PI = 3.14159265;

vec3 fresnel(vec3 f0, float cosine) {
    return f0 + (1.0 - f0) * pow(1.0 - cosine, 5.0);
}

vec3 shade(vec3 n, vec3 v, vec3 l, vec3 diffuse, vec3 f0, float roughness) {
    vec3 h = normalize(v + l);
    float nl = clamp(dot(n, l), 0.0, 1.0), nv = clamp(dot(n, v), 0.01, 1.0), nh = clamp(dot(n, h), 0.0, 1.0);
    float a = roughness * roughness, a2 = a * a;
    float d = nh * nh * (a2 - 1.0) + 1.0;
    float distribution = a2 / (PI * d * d);
    float visibility = 0.5 / mix(2.0 * nl * nv, nl + nv, a);
    vec3 f = fresnel(f0, clamp(dot(v, h), 0.0, 1.0));
    return ((1.0 - f) * diffuse / PI + f * distribution * visibility) * nl;
}

void main() {
    vec4 base = texture(base_map, uv);
    base = vec4(pow(base.rgb, vec3(2.2)), base.a) * material.base_color;
    vec3 surface = texture(surface_map, uv).rgb;
    float roughness = max(surface.g, 0.35), metal = surface.b * material.metal;
    vec3 n = normalize(world_normal), v = normalize(to_eye);
    vec3 f0 = mix(vec3(0.04), base.rgb, metal), diffuse = base.rgb * (1.0 - metal);

    vec3 light = shade(n, v, normalize(sun_direction), diffuse, f0, roughness) * sun_color * 3.0;
    vec3 to_lamp = lamp_position - world;
    light += shade(n, v, normalize(to_lamp), diffuse, f0, roughness) * lamp_color * 4.0 / (1.0 + dot(to_lamp, to_lamp));
    vec3 mirrored = texture(environment, reflect(-v, n)).rgb;
    light += (mirrored * fresnel(f0, clamp(dot(n, v), 0.0, 1.0)) + diffuse * 0.2) * surface.r;
    light = (light + material.emissive) * gain;
    color = vec4(pow(light / (light + 1.0), vec3(1.0 / 2.2)), base.a);
}
