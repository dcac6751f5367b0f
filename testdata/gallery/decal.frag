#version 450
// A scorch mark projected onto a mesh, and multiplied with what is there.
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 world_normal;
layout(set = 1, binding = 1) uniform Decal { mat4 to_box; vec3 facing_direction; float opacity; };
layout(set = 1, binding = 2) uniform sampler2D mark;
layout(location = 0) out vec4 color;

void main() {
    vec3 box = (to_box * vec4(world, 1.0)).xyz;
    if (!all(lessThan(abs(box), vec3(1.0)))) discard;
    vec4 texel = texture(mark, box.xy * 0.5 + 0.5);
    float strength = texel.a * opacity * max(dot(normalize(world_normal), facing_direction), 0.0);
    color = vec4(mix(vec3(1.0), texel.rgb, strength), 1.0);
}
