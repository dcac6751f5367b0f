precision mediump float;

uniform sampler2D image;
uniform lowp vec4 tint;

varying vec2 uv;

void main() {
    gl_FragColor = texture2D(image, uv) * tint;
}
