#version 450
// A loop for each way in which a count can be bounded. Each trip takes one cosine.
layout(constant_id = 0) const int shape = 0;
layout(binding = 0) uniform Table {
    float four[4];
    vec4 grid[3][5];
    vec4 huge[40000];
} table;
layout(binding = 1) buffer Log {
    float entries[];
} history;
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 result;

float s;

void trip(float x) {
    s = cos(s + x);
}

int first_above(float limit) {
    for (int i = 0; i < 12; i++) {
        trip(1.0);
        if (s > limit) return i;
    }
    return -1;
}

void main() {
    s = v.w;
    int n = int(v.x), m = int(v.y);
    switch (shape) {
    case 0: if (n > 6) n = 6; for (int i = 0; i < n; i++) trip(float(i)); break;
    case 1: for (int i = 0; i < (n < 5 ? n : 5); i++) trip(float(i)); break;
    case 2: for (float x = 0.0; x < mix(1.0, 3.5, clamp(v.x, 0.0, 1.0)); x++) trip(x); break;
    case 3: for (float x = 0.0; x < 2.5 + 2.0 * sin(v.x); x++) trip(x); break;
    case 4: for (float x = 0.0; x < dot(fract(v.xy), vec2(1.5, 2.0)); x++) trip(x); break;
    case 5: { float r = clamp(v.x, 0.0, 2.0); for (float x = -r; x <= r; x += 0.5) trip(x); } break;
    case 6: for (int i = 0; i != clamp(n, 0, 4); i++) trip(float(i)); break;
    case 7: for (int i = clamp(n, 0, 4); i != 0; i--) trip(float(i)); break;
    case 8: for (int i = n - 1; i <= n + 1; i++) trip(float(i)); break;
    case 9: for (int i = n; i != n + 6; i += 2) trip(float(i)); break;
    case 10: for (int i = max(n - 1, 0); i <= min(n + 1, m); i++) trip(float(i)); break;
    case 11: for (float x = v.x - 1.0; x <= v.x + 1.0; x += 0.5) trip(x); break;
    case 12: if (n <= 3) for (int i = 0; i < n; i++) trip(float(i)); break;
    case 13: if (n > 3) discard; for (int i = 0; i < n; i++) trip(float(i)); break;
    case 14: for (int i = 0; i < (n & 3); i++) trip(float(i)); break;
    case 15: for (float x = clamp(v.x, 1.0, 9.0); x > 1.0; x *= 0.5) trip(x); break;
    case 16: for (int i = 0; i < 2048; i++) { if (i == n) break; trip(0.25); } break;
    case 17: s = float(first_above(v.x / 8.0)); break;
    // What only a constant counter allows.
    case 18: for (int i = 0; i < 3; i++) if ((n & (1 << i)) != 0) trip(pow(v.y, float(i + 1))); break;
    case 19: { uint h = 7u; for (int i = 0; i < 3; i++) { h = h * 2654435761u + 1u; trip(float(h >> 28)); } } break;
    case 20: for (int i = 0; i < 3; i++) trip(table.grid[i][clamp(m, 0, 4)].y + table.huge[i].x); break;
    case 21: for (int i = 0; i < 3; i++) { if (i > 5) history.entries[i] = s; trip(1.0); } break;
    case 22: for (int i = 0; ; i++) { if (i >= n) break; if (i == 3) discard; trip(1.0); } break;
    case 23: for (int i = 0; i < n; i++) for (int j = 0; j < 2; j++) trip(table.four[i]); break;
    // These have no bound.
    case 24: for (int i = 0; i != min(n, 4); i++) trip(1.0); break;
    case 25: for (int i = n; i < m + 3; i++) trip(1.0); break;
    case 26: for (int i = 0; i < n; i++) if (s > 0.5) trip(table.four[i]); break;
    case 27: while (s > v.x) trip(1.0); break;
    case 28: for (int i = 0; i < 5000; i++) { if (i == n) break; trip(1.0); } break;
    case 29: for (int i = 0; i < 4; i += 0) trip(1.0); break;
    }
    result.x = s;
}
