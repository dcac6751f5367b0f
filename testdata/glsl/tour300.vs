#version 300 es
// What GLSL ES 3.00 adds, for the tests of the front end and as a seed for its fuzzer.
#define JOIN(a, b) \
    a ## b

struct Bone { mat4x3 pose; bool rigid; };
layout(std140) uniform;
layout(row_major) uniform Skeleton { float scale; Bone bones[2]; layout(column_major) mat2x3 skew; } skeleton;
uniform Frame { vec3 eye; uint mode; bvec2 flags; };
layout(location = 2) in vec4 position;
in ivec2 joints;
struct Pair { float a; vec2 b; };
centroid out vec2 uv;
flat out uvec2 ids;
out Pair pair;

const float WEIGHTS[] = float[](0.25, 0.5f, 1.0);
float[2] split(float x) { float whole; float part = modf(x, whole); return float[2](whole, part); }

void main() {
    Bone bone = skeleton.bones[joints.x];
    vec3 JOIN(pla, ce) = bone.pose * position + transpose(outerProduct(uv = position.xy, eye)) * vec2(1);
    switch (mode & 3u) {
        case 0u: place *= WEIGHTS[joints.y % WEIGHTS.length()];
        case 1u: case 2u: place += skeleton.skew[0]; break;
        default: place = mix(place, eye, bvec3(flags, bone.rigid));
    }
    ids = uvec2(gl_VertexID << 1, clamp(gl_InstanceID, 0, 7)) | 1u;
    pair = Pair(determinant(inverse(mat2(position))), vec2(split(place.x) == split(place.y), trunc(place.z)));
    gl_Position = vec4(place * skeleton.scale, 1);
}
