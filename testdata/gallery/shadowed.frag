// Nine shadow map comparisons, a lightmap and a detail texture.
precision mediump float;
uniform sampler2D albedo, lightmap, detail, shadow_map;
uniform vec2 shadow_texel;
uniform vec3 fog_color;
varying vec4 uv, shadow_coord;
varying float fog;

float sunlight() {
    vec3 p = shadow_coord.xyz / shadow_coord.w * 0.5 + 0.5;
    if (any(lessThan(p.xy, vec2(0.0))) || any(greaterThan(p.xy, vec2(1.0)))) return 1.0;
    float lit = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            lit += step(p.z - 0.005, texture2D(shadow_map, p.xy + vec2(x, y) * shadow_texel).r);
    return lit / 9.0;
}

void main() {
    vec3 surface = texture2D(albedo, uv.xy).rgb * (texture2D(detail, uv.xy * 4.0).r * 0.5 + 0.75);
    vec3 light = min(texture2D(lightmap, uv.zw).rgb * 2.0, vec3(0.4 + 1.2 * sunlight()));
    gl_FragColor = vec4(mix(surface * light, fog_color, fog), 1.0);
}
