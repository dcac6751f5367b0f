#version 450
// Subdivides a patch by its distance from the nearest of a few points of interest.
layout(vertices = 4) out;
layout(binding = 0) uniform Detail {
    vec4 focus[4];
    int count;
} detail;
layout(location = 0) in vec2 corner[];
layout(location = 0) out vec2 ground[];
layout(location = 1) patch out float closeness;

float level(vec2 at) {
    for (int i = 0; i < detail.count; i++) {
        float away = distance(at, detail.focus[i].xy);
        if (away < detail.focus[i].z) {
            return exp2(detail.focus[i].w - away);
        }
    }
    return 1.0;
}

void main() {
    ground[gl_InvocationID] = corner[gl_InvocationID];
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    barrier();
    if (gl_InvocationID == 0) {
        closeness = level(0.5 * (ground[0] + ground[2]));
        gl_TessLevelInner = float[2](closeness, closeness);
        gl_TessLevelOuter = float[4](8.0, 8.0, 8.0, 8.0);
    }
}
