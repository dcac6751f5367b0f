#version 450
#pragma profilepragma samplerformat(sky, half_float)
#pragma profilepragma drawbufferformat(gl_FragColor, half_float_packed)
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D sky;
layout(input_attachment_index = 240, binding = 1) uniform subpassInput target;

void main() {
    vec4 light = texture(sky, uv);
    vec4 old = subpassLoad(target);
    color = light * 8.0 + old;
}
