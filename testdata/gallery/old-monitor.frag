#version 450
// A curved tube with misaligned guns, scan lines, a phosphor mask and ordered dither.
layout(location = 0) in vec2 uv;
layout(binding = 0) uniform Tube { float curvature; float fringe_offset; float lines; };
layout(binding = 1) uniform sampler2D picture;
layout(location = 0) out vec4 color;

const float DITHER[4] = float[](0.0, 0.5, 0.75, 0.25);

void main() {
    vec2 p = uv * 2.0 - 1.0;
    p *= 1.0 + curvature * 0.3 * p.yx * p.yx;
    vec2 bent = p * 0.5 + 0.5, fringe = p * fringe_offset * 0.2;
    vec3 c = vec3(texture(picture, bent + fringe).r, texture(picture, bent).g, texture(picture, bent - fringe).b);
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec3 mask = vec3(0.7);
    mask[pixel.x % 3] = 1.1;
    c *= mask * (0.85 + 0.15 * cos(bent.y * lines * 6.2832));
    c += DITHER[(pixel.y & 1) * 2 + (pixel.x & 1)] / 32.0;
    color = vec4(max(abs(p.x), abs(p.y)) > 1.0 ? vec3(0.02) : c, 1.0);
}
