#version 450
// A woven check in two dyes.
layout(location = 0) in vec3 shade;
layout(location = 1) in vec2 weave;
layout(binding = 2) uniform Dyes { vec3 warp_color; vec3 weft_color; };
layout(location = 0) out vec4 color;

void main() {
    ivec2 thread = ivec2(floor(weave));
    bool over = ((thread.x + thread.y) & 1) == 0;
    float roundness = sin(3.14159 * fract(over ? weave.x : weave.y));
    color = vec4((over ? warp_color : weft_color) * shade * (0.7 + 0.3 * roundness), 1.0);
}
