#version 450
// A linear, radial or diamond gradient with five stops and three ways to repeat.
layout(location = 2) in vec2 local;
layout(binding = 0) uniform Gradient { vec4 stop_color[5]; vec4 stop_at; vec2 axis; int shape; int spread; };
layout(location = 0) out vec4 color;

float parameter() {
    switch (shape) {
    case 0: return dot(local, axis);
    case 1: return length(local * axis);
    default: return dot(abs(local), abs(axis));
    }
}

void main() {
    float t = parameter() * 1.5;
    if (spread == 1) t = fract(t);
    else if (spread == 2) t = 1.0 - abs(mod(t, 2.0) - 1.0);
    color = stop_color[0];
    float from = 0.0;
    for (int i = 0; i < 4; i++) {
        color = mix(color, stop_color[i + 1], clamp((t - from) / (stop_at[i] - from), 0.0, 1.0));
        from = stop_at[i];
    }
}
