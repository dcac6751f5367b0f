#version 450
// Draws ink where a Sobel filter finds an edge.
layout(location = 0) in vec2 uv;
layout(push_constant) uniform Pen { vec4 ink_color; vec2 texel; };
layout(binding = 0) uniform sampler2D scene;
layout(location = 0) out vec4 color;

void main() {
    const mat3 sobel = mat3(1, 2, 1, 0, 0, 0, -1, -2, -1);
    mat3 around;
    for (int x = 0; x < 3; x++)
        for (int y = 0; y < 3; y++)
            around[x][y] = texture(scene, uv + vec2(x - 1, y - 1) * texel).g;
    mat3 horizontal = matrixCompMult(sobel, around), vertical = matrixCompMult(transpose(sobel), around);
    vec2 slope = vec2(dot(horizontal * vec3(1.0), vec3(1.0)), dot(vertical * vec3(1.0), vec3(1.0)));
    color = vec4(mix(texture(scene, uv).rgb, ink_color.rgb, min(length(slope) * 0.3, 1.0) * ink_color.a), 1.0);
}
