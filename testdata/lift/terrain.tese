#version 450
// Raises the subdivided patch by a sum of waves.
layout(quads, equal_spacing, ccw) in;
layout(binding = 1) uniform View {
    mat4 transform;
} view;
layout(location = 0) in vec2 ground[];
layout(location = 1) patch in float closeness;
layout(location = 0) out float height;

float waves(vec2 at) {
    float sum = 0.0;
    for (int octave = 1; octave <= 3; octave++) {
        if (float(octave) > closeness) {
            return sum;
        }
        sum += sin(at.x * float(octave) + at.y) / float(octave);
    }
    return sum;
}

void main() {
    vec2 at = mix(ground[0], ground[2], gl_TessCoord.xy);
    height = waves(at);
    gl_Position = view.transform * vec4(at, height, 1.0);
}
