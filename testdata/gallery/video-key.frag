#version 450
// Biplanar video to RGB, transparent where it is the colour of the green screen.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Key { mat3 yuv_to_rgb; vec2 key_chroma; float tolerance; };
layout(binding = 1) uniform sampler2D luma_plane;
layout(binding = 2) uniform sampler2D chroma_plane;
layout(location = 0) out vec4 color;

void main() {
    vec3 yuv = vec3(texture(luma_plane, uv).r, texture(chroma_plane, uv).ra);
    vec3 rgb = yuv_to_rgb * (yuv - vec3(0.0625, 0.25, 0.25));
    float keep = smoothstep(tolerance * 0.3, tolerance * 0.3 + 0.4, distance(yuv.yz, key_chroma));
    rgb.g = mix(min(rgb.g, max(rgb.r, rgb.b)), rgb.g, keep);
    color = vec4(rgb, keep);
}
