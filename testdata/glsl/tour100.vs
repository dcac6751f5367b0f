// Most of GLSL ES 1.00, for the tests of the front end and as a seed for its fuzzer.
#version 100
#pragma STDGL invariant(all)
#define LIGHTS 2
#define SQUARE(x) ((x) * (x))
#if defined(GL_ES) && (LIGHTS << 1) % 3 == 1 || UNSET
#define SPACE mat3
#elif __VERSION__ > 100
#error not this version
#endif

struct Light { vec3 place; lowp vec3 color; bool on; float falloff[2]; };
uniform Light lights[LIGHTS];
uniform mat4 model;
uniform bvec2 flips;
uniform ivec2 picks;
attribute vec4 position;
attribute mat2 frame;
varying vec2 taps[2];
varying lowp vec3 shade;
flat varying float id;
invariant gl_Position;

const float THIRD = 1.0 / float(int(max(2.5, length(vec2(3, 0)))));
vec3 ambient = vec3(THIRD, .5e-1, 0x10 / 020);

float fade(Light light, const in float span);
void turn(inout vec2 v, out float size) { v *= frame; size = length(v); }

void main(void) {
    vec3 normal = SPACE(model) * position.xyz;
    shade = ambient;
    for (int i = 0; i < LIGHTS; ++i) {
        if (!lights[i].on) continue;
        else if (shade.r > 4.0) break;
        shade += lights[i].color * fade(lights[i], distance(lights[i].place, normal));
    }
    vec2 uv = flips.x ^^ flips.y ? -position.yx : position.xy;
    turn(uv.yx, id);
    taps[0] = uv, taps[1] = (-frame / 2.0 + matrixCompMult(frame, mat2(2.0)))[picks.x];
    uv.yx[picks.y]--;
    gl_PointSize = uv[picks.x] + gl_DepthRange.diff + float(frame != mat2(position) && any(not(flips)));
    gl_Position = model * position;
}

float fade(Light light, const in float span) {
    return light.falloff[0] + light.falloff[1] * SQUARE(span);
}
