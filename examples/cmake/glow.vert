attribute vec4 position;
attribute vec2 corner;
uniform mat4 transform;
varying vec2 offset;

void main() {
    offset = corner;
    gl_Position = transform * position;
}
