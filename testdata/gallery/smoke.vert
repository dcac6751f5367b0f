// A smoke quad that knows where it is on the screen.
attribute vec4 position;
attribute vec2 texcoord;
attribute vec4 vertex_color;
uniform mat4 model_view, projection;
varying vec2 uv;
varying vec4 screen, tint;
varying float eye_depth;

void main() {
    vec4 eye = model_view * position;
    gl_Position = projection * eye;
    screen = vec4((gl_Position.xy + gl_Position.w) * 0.5, gl_Position.zw);
    eye_depth = -eye.z;
    uv = texcoord;
    tint = vertex_color;
}
