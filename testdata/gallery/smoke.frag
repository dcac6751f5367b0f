// A soft particle: it fades where the scene, whose depth is packed in two channels, is close behind it.
precision mediump float;
uniform sampler2D puff, scene_depth;
uniform float far_plane, softness;
varying vec2 uv;
varying vec4 screen, tint;
varying float eye_depth;

void main() {
    float behind = dot(texture2DProj(scene_depth, screen).rg, vec2(1.0, 1.0 / 255.0)) * far_plane;
    vec4 smoke = texture2D(puff, uv) * tint;
    smoke.a *= clamp((behind - eye_depth) * softness, 0.0, 1.0);
    gl_FragColor = vec4(smoke.rgb * smoke.a, smoke.a);
}
