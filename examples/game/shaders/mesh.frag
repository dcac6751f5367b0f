#extension GL_GOOGLE_include_directive : require
precision mediump float;

#ifdef FOG
#include "fog.glsl"
#endif

uniform sampler2D image;

varying vec2 uv;
varying vec3 light;
varying float depth;

void main() {
    vec3 color = texture2D(image, uv).rgb * light;
#ifdef FOG
    color = fogged(color, depth);
#endif
    gl_FragColor = vec4(color, 1.0);
}
