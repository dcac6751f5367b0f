#version 450
// An editor's floor: faceted shading from derivatives, under grid lines one pixel wide.
layout(location = 0) in vec3 world;
layout(set = 0, binding = 1) uniform Grid { vec4 line_color; vec4 floor_color; float scale; };
layout(location = 0) out vec4 color;

void main() {
    vec3 facet = normalize(cross(dFdx(world), dFdy(world)));
    vec2 cell = world.xz * scale;
    vec2 pixels = abs(fract(cell - 0.5) - 0.5) / (fwidth(cell) + 0.02);
    float line = 1.0 - min(min(pixels.x, pixels.y), 1.0);
    color = mix(floor_color * (0.6 + 0.4 * abs(facet.y)), line_color, line);
}
