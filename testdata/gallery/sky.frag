#version 450
// A gradient, a sun with its halo, stars by night and three octaves of cloud.
layout(location = 0) in vec3 ray;
layout(binding = 1) uniform Day { vec3 sun_direction; float night; vec3 zenith_color; vec3 horizon_color; float time; };
layout(binding = 2) uniform sampler2D cloud_noise;
layout(binding = 3) uniform samplerCube stars;
layout(location = 0) out vec4 color;

float clouds(vec2 p) {
    float sum = 0.0, amplitude = 0.5;
    for (int octave = 0; octave < 3; octave++) {
        sum += texture(cloud_noise, p).r * amplitude;
        p = mat2(1.6, 1.2, -1.2, 1.6) * p + time * 0.01;
        amplitude *= 0.5;
    }
    return sum;
}

void main() {
    vec3 d = normalize(ray);
    vec3 sky = mix(horizon_color, zenith_color, sqrt(abs(d.y)));
    float facing = max(dot(d, sun_direction), 0.0);
    sky += vec3(1.0, 0.8, 0.5) * (0.25 * pow(facing, 6.0) + smoothstep(0.97, 0.99, facing));
    sky = mix(sky, texture(stars, d).rgb * 0.4, night);
    if (d.y > 0.0) {
        float cover = smoothstep(0.3, 0.8, clouds(d.xz / (d.y + 0.5) * 0.2));
        sky = mix(sky, vec3(1.0 - 0.7 * night), cover * min(d.y * 4.0, 1.0));
    }
    color = vec4(sky, 1.0);
}
