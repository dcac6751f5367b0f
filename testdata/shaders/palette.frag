#version 450
// Replaces each pixel by the nearest of 16 colours. The 48 uniforms exceed the 32 registers, so it takes
// several passes.

layout(location = 0) in vec2 uv;

layout(set = 0, binding = 0) uniform Palette {
    vec3 colors[16];
};

layout(set = 0, binding = 1) uniform sampler2D scene;

layout(location = 0) out vec4 color;

void main() {
    vec3 wanted = texture(scene, uv).rgb;
    vec3 best = vec3(0.0);
    float least = 4.0;
    for (int i = 0; i < 16; i++) {
        vec3 error = colors[i] - wanted;
        float distance2 = dot(error, error);
        if (distance2 < least) {
            least = distance2;
            best = colors[i];
        }
    }
    color = vec4(best, 1.0);
}
