#ifndef AR20_HEADER_TYPES_1
#define AR20_HEADER_TYPES_1

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define AR20_MAYBE_UNUSED __attribute__((unused))
#else
#define AR20_MAYBE_UNUSED
#endif

/* Stands for a set, binding, offset or location that does not apply. */
#define AR20_NONE 0xffffffffu

enum ar20_format { AR20_F32, AR20_FP20, AR20_FX10_LOW, AR20_FX10_HIGH };
enum ar20_block { AR20_BLOCK_UNIFORM, AR20_BLOCK_PUSH, AR20_BLOCK_LOOSE, AR20_BLOCK_DRIVER, AR20_BLOCK_TEXTURE_SIZE };
enum ar20_texture { AR20_TEXTURE_2D, AR20_TEXTURE_CUBE, AR20_TEXTURE_2D_ARRAY };
enum ar20_scalar { AR20_SCALAR_F32, AR20_SCALAR_I32, AR20_SCALAR_U32, AR20_SCALAR_BOOL };

struct ar20_words {
    const uint32_t *words;
    size_t count;
};

/* One word of a command array, or of the program's GPU memory. */
struct ar20_place {
    uint32_t in_memory, index;
};

/* Some bits of a register; the driver owns those outside the mask. */
struct ar20_state {
    uint32_t reg, mask, value;
};

/* One vector of a vertex input. gl_VertexIndex has no location. */
struct ar20_attribute {
    const char *name;
    uint32_t location, column, components, slot;
};

struct ar20_descriptor {
    uint32_t set, binding, element;
};

struct ar20_sampler {
    const char *name;
    uint32_t unit;
    enum ar20_texture kind;
    struct ar20_descriptor image, sampler;
};

/* One scalar that the driver supplies: component `index` of the uniform or driver value `name`. */
struct ar20_load {
    const char *name;
    uint32_t index;
    enum ar20_block block;
    enum ar20_scalar scalar;
    uint32_t fragment; /* whether the fragment stage declares it */
    struct ar20_descriptor buffer;
    uint32_t offset, location;
    enum ar20_format format;
    struct ar20_place place;
};

struct ar20_shader_program {
    struct ar20_words vertex_code, link_code, fragment_code;
    /* host1x words for the 3D class that load the code and set the registers, with culling off. */
    struct ar20_words bind;
    /* host1x words that load the constants and uniforms, with a zero for each of `loads`. */
    struct ar20_words upload;
    /* What several passes need in GPU memory. Its first `reload_words` words are uniforms. */
    struct ar20_words memory;
    size_t reload_words;
    const struct ar20_place *addresses;
    size_t address_count;
    const struct ar20_state *state;
    size_t state_count;
    const struct ar20_attribute *attributes;
    size_t attribute_count;
    const struct ar20_sampler *samplers;
    size_t sampler_count;
    const struct ar20_load *loads;
    size_t load_count;
    uint32_t passes, spill_slots, discards, reads_destination, writes_point_size;
};

/* The bits that a value adds to its word: rounded to nearest, ties away from zero, and saturated. */
static inline AR20_MAYBE_UNUSED uint32_t ar20_encode(enum ar20_format format, float value)
{
    uint32_t bits, magnitude;
    memcpy(&bits, &value, sizeof bits);
    magnitude = bits & 0x7fffffffu;
    if (format == AR20_F32)
        return bits;
    if (magnitude > 0x7f800000u)
        return 0;
    if (format == AR20_FP20) {
        uint32_t rounded = (magnitude + 0x200u) >> 10;
        if (rounded < 97u << 13)
            return 0;
        rounded -= 96u << 13;
        return (bits >> 31) << 19 | (rounded < 0x7ffffu ? rounded : 0x7ffffu);
    } else {
        float steps = (value < -2.0f ? -2.0f : value > 1.99609375f ? 1.99609375f : value) * 256.0f;
        float size = steps < 0.0f ? -steps : steps;
        uint32_t whole = (uint32_t)size;
        whole += size - (float)whole >= 0.5f;
        return ((steps < 0.0f ? 0u - whole : whole) & 0x3ffu) << (format == AR20_FX10_HIGH ? 10 : 0);
    }
}

/* Fills `words` (bind.count) and `memory` (memory.count), which the GPU will see at `address`.
 * With several passes, also point register 0xe2a at a parking buffer, or the GPU hangs. */
static inline AR20_MAYBE_UNUSED void ar20_bind(const struct ar20_shader_program *program, uint32_t address,
                                               uint32_t *words, uint32_t *memory)
{
    size_t i;
    for (i = 0; i < program->bind.count; i++)
        words[i] = program->bind.words[i];
    for (i = 0; i < program->memory.count; i++)
        memory[i] = program->memory.words[i];
    for (i = 0; i < program->address_count; i++)
        (program->addresses[i].in_memory ? memory : words)[program->addresses[i].index] += address;
}

/* Fills `words` (upload.count) and the start of `memory` (reload_words). `values` has one for each load. */
static inline AR20_MAYBE_UNUSED void ar20_upload(const struct ar20_shader_program *program, const float *values,
                                                 uint32_t *words, uint32_t *memory)
{
    size_t i;
    for (i = 0; i < program->upload.count; i++)
        words[i] = program->upload.words[i];
    for (i = 0; i < program->reload_words; i++)
        memory[i] = program->memory.words[i];
    for (i = 0; i < program->load_count; i++) {
        const struct ar20_load *load = &program->loads[i];
        (load->place.in_memory ? memory : words)[load->place.index] |= ar20_encode(load->format, values[i]);
    }
}

#endif
