// A lightmapped level that also receives the shadows of moving things.
attribute vec4 position;
attribute vec4 texcoords;
uniform mat4 model_view_projection, to_shadow_map;
uniform vec2 fog_range;
varying vec4 uv, shadow_coord;
varying float fog;

void main() {
    gl_Position = model_view_projection * position;
    shadow_coord = to_shadow_map * position;
    uv = texcoords;
    fog = clamp(gl_Position.z * fog_range.x + fog_range.y, 0.0, 1.0) * 0.5;
}
