#extension GL_GOOGLE_include_directive : require
#include "lamps.glsl"

attribute vec4 position;
attribute vec3 normal;
attribute vec2 texcoord;

uniform mat4 transform;

varying vec2 uv;
varying vec3 light;
varying float depth;

void main() {
    uv = texcoord;
    light = lighting(normal);
    gl_Position = transform * position;
    depth = gl_Position.w;
}
