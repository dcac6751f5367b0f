#version 450
// A particle on a ballistic path, as a spinning billboard that plays a flip book.
layout(location = 0) in vec2 corner;
layout(location = 1) in vec3 velocity;
layout(location = 2) in vec2 birth_and_spin;
layout(binding = 0) uniform Emitter {
    mat4 view, projection;
    vec3 origin, gravity;
    vec4 start_color, end_color;
    float time;
};
layout(location = 0) out vec4 frame_uv;
layout(location = 1) out vec4 tint;
layout(location = 2) out float frame_mix;

vec2 cell(float frame) {
    return (vec2(mod(frame, 4.0), floor(frame / 4.0)) + corner) * 0.25;
}

void main() {
    float age = fract(time * 0.4 + birth_and_spin.x);
    vec4 center = view * vec4(origin + velocity * age + 0.5 * gravity * age * age, 1.0);
    float angle = birth_and_spin.y * age * 6.28, s = sin(angle), c = cos(angle);
    center.xy += mat2(c, s, -s, c) * (corner - 0.5) * mix(0.2, 1.0, sqrt(age));
    float frame;
    frame_mix = modf(age * 15.0, frame);
    frame_uv = vec4(cell(frame), cell(frame + 1.0));
    tint = mix(start_color, end_color, age);
    gl_Position = projection * center;
}
