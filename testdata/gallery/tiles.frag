#version 450
// Shades a grey tile between the two colours of its palette, and cuts out its background.
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int palette;
layout(binding = 0) uniform Palettes { vec3 dark_color[4]; vec3 bright_color[4]; };
layout(binding = 1) uniform sampler2D atlas;
layout(location = 0) out vec4 color;

void main() {
    vec2 texel = texture(atlas, uv).ra;
    if (texel.y < 0.2) discard;
    color = vec4(mix(dark_color[palette], bright_color[palette], texel.x), 1.0);
}
