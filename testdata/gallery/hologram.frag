#version 450
// A flickering projection with scan lines, added to the scene.
layout(location = 0) in vec3 world;
layout(location = 1) in vec3 world_normal;
layout(location = 3) in vec3 to_eye;
layout(set = 1, binding = 1) uniform Projector { vec4 tint; float time; };
layout(location = 0) out vec4 color;

void main() {
    float edge = 1.0 - abs(dot(normalize(world_normal), normalize(to_eye)));
    float lines = 0.7 + 0.3 * sin(world.y * 12.0 - time * 4.0);
    float sweep = smoothstep(0.7, 1.0, fract(world.y * 0.5 - time * 0.25));
    float flicker = 0.9 + 0.1 * sin(time * 7.0) * sin(time * 3.1);
    color = vec4(tint.rgb + sweep * 0.4, tint.a * (0.25 + edge * edge) * lines * flicker);
}
