#ifndef AR20_HEADER_TYPES_2
#define AR20_HEADER_TYPES_2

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
    struct ar20_place place; /* its index is AR20_NONE for an input of a host program */
};

struct ar20_shader_program {
    struct ar20_words vertex_code, link_code, fragment_code;
    /* The host1x words of ar20_bind. */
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
    /* The program as ar20_open would give it, for all the functions of the runtime. */
    struct ar20_program program;
    /* The same upload, from one buffer with a float for each of `loads`. */
    struct ar20_program by_value;
};

/* Fills `words` (bind.count) and `memory` (memory.count), which the GPU will see at `address`. This is the part of
 * ar20_write_bind that needs no other state, with culling off. The driver must then wait before the TRAM set-up
 * changes, and write the addresses of the parking and spill buffers, the depth and stencil registers and the corners
 * of sprites. */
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

/* As ar20_write_upload, for uniforms that are kept by name: `values` has one for each load. Fills `words`
 * (upload.count) and the start of `memory` (reload_words). */
static inline AR20_MAYBE_UNUSED void ar20_upload(const struct ar20_shader_program *program, const float *values,
                                                 uint32_t *words, uint32_t *memory)
{
    struct ar20_buffer buffer;
    buffer.data = values;
    buffer.size = program->load_count * sizeof *values;
    ar20_write_upload(&program->by_value, &buffer, NULL, words, memory);
}

#endif
