#version 450
// Fades between two frames of the flip book.
layout(location = 0) in vec4 frame_uv;
layout(location = 1) in vec4 tint;
layout(location = 2) in float frame_mix;
layout(binding = 1) uniform sampler2D book;
layout(location = 0) out vec4 color;

void main() {
    color = mix(texture(book, frame_uv.xy), texture(book, frame_uv.zw), frame_mix) * tint;
}
