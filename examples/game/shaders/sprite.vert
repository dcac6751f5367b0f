attribute vec2 position;
attribute vec2 texcoord;

uniform vec2 scale;
uniform vec2 offset;

varying vec2 uv;

void main() {
    uv = texcoord;
    gl_Position = vec4(position * scale + offset, 0.0, 1.0);
}
