#version 450
// A team's colour where the mask allows it, and a flash when hit.
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 light;
layout(push_constant) uniform Unit { vec3 team_color; float flash; };
layout(binding = 2) uniform sampler2D albedo;
layout(location = 0) out vec4 color;

void main() {
    vec4 texel = texture(albedo, uv);
    color = vec4(mix(texel.rgb * mix(vec3(1.0), team_color, texel.a) * light, vec3(1.0), flash * 0.5), 1.0);
}
