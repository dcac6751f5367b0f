uniform vec3 fog_color;

vec3 fogged(vec3 color, float depth) {
    return mix(fog_color, color, exp2(-0.125 * depth));
}
