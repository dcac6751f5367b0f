#version 450
// Rock textured along three axes, with snow on top and fog in the distance.
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 world_normal;
layout(location = 3) in vec3 to_eye;
layout(set = 0, binding = 1) uniform Weather { vec3 sun_direction; float snow_line; vec3 fog_color; float fog_density; float scale; };
layout(set = 1, binding = 1) uniform texture2D rock;
layout(set = 1, binding = 2) uniform texture2D snow;
layout(set = 1, binding = 3) uniform sampler tiling;
layout(location = 0) out vec4 color;

void main() {
    vec3 n = normalize(world_normal), p = world * scale;
    vec3 weights = pow(abs(n), vec3(4.0));
    weights /= weights.x + weights.y + weights.z;
    vec3 ground = texture(sampler2D(rock, tiling), p.yz).rgb * weights.x
                + texture(sampler2D(rock, tiling), p.zx).rgb * weights.y
                + texture(sampler2D(rock, tiling), p.xy).rgb * weights.z;
    float cover = smoothstep(0.0, 0.6, n.y) * smoothstep(snow_line - 1.0, snow_line, world.y);
    ground = mix(ground, texture(sampler2D(snow, tiling), p.xz).rgb * 0.3 + 0.7, cover);
    ground *= 0.3 + 0.7 * max(dot(n, sun_direction), 0.0);
    float depth = length(to_eye) * fog_density;
    color = vec4(mix(fog_color, ground, exp(-depth * depth)), 1.0);
}
