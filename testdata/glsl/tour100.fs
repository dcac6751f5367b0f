#extension GL_OES_standard_derivatives : require
#extension GL_EXT_texture_array : enable
#extension GL_OES_EGL_image_external : enable
#extension GL_EXT_shader_texture_lod : enable
#extension GL_EXT_shadow_samplers : enable
#extension GL_OES_texture_3D : enable
#extension GL_NV_shader_framebuffer_fetch : enable
#extension GL_EXT_draw_buffers : enable
#pragma profilepragma depthmask(false)
precision mediump float;

struct Layer { sampler2D image; float weight; };
uniform Layer layers[2];
uniform samplerCube sky;
uniform sampler2DArray tiles;
uniform samplerExternalOES video;
uniform lowp sampler2DShadow depth;
uniform lowp sampler3D grade;
varying vec2 taps[2];
varying lowp vec3 shade;
flat varying float id;

vec4 weighted(Layer layer, vec2 at) { return texture2D(layer.image, at, 0.5) * layer.weight; }

void main() {
    vec4 sum = vec4(0);
    int i = 0;
    do { sum += weighted(layers[i], taps[i]); } while (++i < 2);
    while (bool more = i > 0) { sum.rgb *= shade; i--; }
    if (gl_FrontFacing && textureCube(sky, shade).a < fwidth(taps[0].x)) discard;
#line 100 1
    sum += texture2DArray(tiles, vec3(gl_PointCoord, id)) + texture2DProj(video, gl_FragCoord);
    sum *= shadow2DProjEXT(depth, sum) + texture2DLodEXT(layers[0].image, taps[1], 1.0).g;
    gl_FragData[0] = mix(gl_LastFragColor, texture3D(grade, sum.rgb), smoothstep(0.0, 1.0, sum.a));
    gl_FragData[1] = gl_LastFragData[1] + float(__LINE__ * __FILE__);
}
