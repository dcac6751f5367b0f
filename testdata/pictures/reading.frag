#version 450
#ifdef VULKAN
layout(constant_id = 0) const int MODE = 0;
// The first is any front end's `gl_LastFragData[0]`. An option says that the other is the second target.
layout(input_attachment_index = 240, binding = 1) uniform subpassInput firstInput;
layout(input_attachment_index = 3, binding = 2) uniform subpassInput secondInput;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
#define OLD(name) subpassLoad(name##Input)
#else
layout(location = 0) inout vec4 first;
layout(location = 1) inout vec4 second;
#define OLD(name) name
#endif
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform sampler2D image;

void main() {
    vec4 a = OLD(first), b = OLD(second);
    first = MODE == 0 ? abs(a.gbra - uv.xyxy) * 0.5 + b * 0.125 : texture(image, a.xy * 0.25 + uv);
    second = a * uv.x - b.wzyx;
}
