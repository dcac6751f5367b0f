precision mediump float;
uniform vec4 color;
varying vec2 offset;

void main() {
    gl_FragColor = color * max(1.0 - dot(offset, offset), 0.0);
}
