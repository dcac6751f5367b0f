/* The runtime of ar20c: from a container to the host1x words that bind it on AR20.
 *
 * It is C99, also compiles as C++, and needs no library and no heap. Nothing is global, so threads can share a
 * program. The host must be little-endian. Files and buffers may have any alignment. */
#ifndef AR20_RUNTIME_H
#define AR20_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

/* The version of the `.ar20.bind` section that this runtime reads, and of the structures below. */
#define AR20_RUNTIME_VERSION 1

/* Stands for a set, binding, offset, location or syncpoint that does not apply. */
#define AR20_NONE 0xffffffffu

/* Define this as `static` to compile the runtime into one source file of your own. */
#ifndef AR20_API
#define AR20_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum ar20_status {
    AR20_OK,
    AR20_NOT_A_CONTAINER,
    AR20_DAMAGED,
    AR20_NOT_LINKED,
    AR20_NEEDS_UPGRADE,
    AR20_TOO_NEW,
    AR20_SHORT_BUFFER,
    AR20_NOT_FOUND
};

enum ar20_format { AR20_F32, AR20_FP20, AR20_FX10_LOW, AR20_FX10_HIGH };
enum ar20_scalar { AR20_SCALAR_F32, AR20_SCALAR_I32, AR20_SCALAR_U32, AR20_SCALAR_BOOL };
enum ar20_texture { AR20_TEXTURE_2D, AR20_TEXTURE_CUBE, AR20_TEXTURE_2D_ARRAY };

/* Where the application keeps a value. */
enum ar20_block {
    AR20_BLOCK_UNIFORM,      /* a uniform buffer, laid out as the shader declares it */
    AR20_BLOCK_PUSH,         /* the push constants, likewise */
    AR20_BLOCK_LOOSE,        /* one uniform outside any block: its scalars, packed, as glUniform takes them */
    AR20_BLOCK_DRIVER,       /* nowhere: it follows from `struct ar20_draw_state` */
    AR20_BLOCK_TEXTURE_SIZE, /* the width, height and layers of a texture, as three int32_t */
    AR20_BLOCK_SAMPLER_STATE /* a `struct ar20_sampler_state` */
};

/* What a texture or a render target must hold. A target has neither of the last two. */
enum ar20_texels {
    AR20_FIXED_UNSIGNED,
    AR20_HALF_FLOAT,
    AR20_HALF_FLOAT_PACKED,
    AR20_HALF_FLOAT_LUMINANCE_ALPHA,
    AR20_FIXED_SIGNED,
    AR20_DEPTH16
};

/* Bits of a sampler's `flags`. */
#define AR20_UNFILTERED 1u  /* the unit must take the nearest texel of the nearest level */
#define AR20_COMPARES 2u    /* the code makes a shadow sampler's comparison itself */
#define AR20_SLICES 4u      /* the layers are the slices of a 3D texture */
#define AR20_FACES 8u       /* the layers are the faces of cube maps, and the unit must clamp */
#define AR20_ALL_LEVELS 16u /* the unit must reach every level, even if the sampler uses no mipmaps */

/* A target's `logic_op` when it is whichever the driver chooses. */
#define AR20_ANY_LOGIC_OP 16u

/* Bits of a program's `flags`. */
#define AR20_DISCARDS 1u
#define AR20_READS_DESTINATION 2u
#define AR20_WRITES_POINT_SIZE 4u
#define AR20_READS_POINT_COORD 8u

/* An open program. It points into the file, which must stay in place and unchanged. */
struct ar20_program {
    const void *table;
    /* The most words that ar20_write_bind gives, and the words that ar20_write_upload gives. */
    uint32_t bind_words, upload_words;
    /* The program's own GPU memory, of which each upload rewrites the start. A program of one pass has none. */
    uint32_t memory_words, reload_words;
    /* The GPU's scratch memory. Programs can share it, so the largest need of all is enough. */
    uint32_t parking_bytes, spill_bytes;
    uint32_t buffer_count, attribute_count, sampler_count, target_count;
    uint32_t passes, flags;
};

struct ar20_descriptor {
    uint32_t set, binding, element;
};

/* Some bytes that the application supplies to each upload. */
struct ar20_buffer_info {
    const char *name; /* of the uniform; for a block, of the first member that is read */
    enum ar20_block block;
    enum ar20_scalar scalar; /* of that uniform */
    uint32_t fragment;       /* whether the fragment stage declares it; each stage lists its own */
    struct ar20_descriptor descriptor; /* of the uniform buffer, or of the texture */
    struct ar20_descriptor sampler;    /* of a separate sampler object, for AR20_BLOCK_SAMPLER_STATE */
    uint32_t location;
    uint32_t size;       /* the bytes up to the last that is read */
    const void *initial; /* null, or those bytes as the uniform's initializer has them */
};

/* What code that does part of a texture unit's work must know. */
struct ar20_sampler_state {
    int32_t levels;     /* of the texture */
    int32_t last_level; /* that the sampler reaches: 0 without mipmaps */
    int32_t blends_levels, magnifies_linearly, minifies_linearly;
    int32_t wrap_r; /* 0 to clamp, 1 to repeat, 2 to mirror */
};

/* One vector of a vertex input: `slot` takes the first `components` of `location`. gl_VertexIndex has no location. */
struct ar20_attribute {
    const char *name;
    uint32_t location, column, components, slot;
};

struct ar20_sampler {
    const char *name;
    uint32_t unit;
    enum ar20_texture kind;
    struct ar20_descriptor image, sampler;
    enum ar20_texels texels;
    uint32_t flags;
};

/* A colour output that holds floats or goes through a logic operation. */
struct ar20_target {
    uint32_t output;
    enum ar20_texels texels;
    uint32_t logic_op; /* numbered as in Vulkan, for register 0x902; or AR20_ANY_LOGIC_OP, or AR20_NONE */
};

/* What the driver knows of its channel. Start from ar20_init_channel, and keep one for each channel. */
struct ar20_channel {
    /* GPU addresses of the program's memory and of the two scratch buffers, each a multiple of 32. */
    uint32_t memory, parking, spill;
    /* Bits 15 to 17 of register 0x343: the front face and culling. */
    uint32_t culling;
    /* Registers 0x402 and 0x403, as they would be for a program that does not discard. */
    uint32_t stencil_control, depth_control;
    /* Whether the target's first row in memory is its top: a GL window, or any target of a Vulkan-style driver. */
    uint32_t top_row_first;
    /* The value in register 0xe21, or 0 if that is not known. A bind that changes it waits for earlier draws. */
    uint32_t tram_setup;
    /* That wait increments `syncpoint` and `wait_offset`, then waits until the syncpoint is `wait_offset` past wait
     * base `wait_base`. So count your own increments in `wait_offset` too. With AR20_NONE for the syncpoint, there
     * is no such wait, and the driver must make its own. */
    uint32_t syncpoint, wait_base, wait_offset;
};

/* The driver's state that programs can read. Start from ar20_init_draw_state. */
struct ar20_draw_state {
    float blend_color[4];
    float depth_range[2];
    /* The target's height if gl_FragCoord.y counts from its last row in memory, as in a GL window; else 0. */
    uint32_t flipped_height;
    uint32_t instance_index;
    int32_t base_vertex;
    uint32_t base_instance, draw_index;
};

struct ar20_buffer {
    const void *data;
    size_t size;
};

/* Opens a container in place, and checks all that the other functions rely on: whatever the file holds, they stay
 * within it, the buffers and the sizes in `program`. The words are not checked: they are code for the GPU.
 * After a failure `program` is empty, and writes no words. */
AR20_API enum ar20_status ar20_open(struct ar20_program *program, const void *file, size_t size);

/* The same for the bytes of a container's `.ar20.bind` section alone. */
AR20_API enum ar20_status ar20_open_table(struct ar20_program *program, const void *table, size_t size);

/* Finds the container called `name` in an archive of `ar20c build`, in place, for ar20_open. Whatever the file holds,
 * the search and its result stay within it. After a failure `container` is empty. */
AR20_API enum ar20_status ar20_find(struct ar20_buffer *container, const void *archive, size_t size, const char *name);

/* A sentence that gives the cause of a status, and the remedy. */
AR20_API const char *ar20_status_text(enum ar20_status status);

/* Each describes one entry and returns 1, or returns 0 past the last. */
AR20_API int ar20_get_buffer(const struct ar20_program *program, uint32_t index, struct ar20_buffer_info *info);
AR20_API int ar20_get_attribute(const struct ar20_program *program, uint32_t index, struct ar20_attribute *info);
AR20_API int ar20_get_sampler(const struct ar20_program *program, uint32_t index, struct ar20_sampler *info);
AR20_API int ar20_get_target(const struct ar20_program *program, uint32_t index, struct ar20_target *info);

/* No addresses, no culling, and the depth and stencil tests off. */
AR20_API void ar20_init_channel(struct ar20_channel *channel, uint32_t syncpoint, uint32_t wait_base);

/* A depth range of 0 to 1, and all else 0. */
AR20_API void ar20_init_draw_state(struct ar20_draw_state *state);

/* Writes the words that load the code and set each register that follows from the program, for a channel whose
 * class is 3D, and returns their number. Also fills `memory` (memory_words), which the GPU must see at
 * `channel->memory`; pass null if it is filled already. An upload must follow. */
AR20_API size_t ar20_write_bind(const struct ar20_program *program, struct ar20_channel *channel, uint32_t *words,
                                uint32_t *memory);

/* Writes the words that load the constants and uniforms (upload_words), and the start of `memory` (reload_words),
 * which no earlier draw may still be reading. `buffers` has one entry for each of ar20_get_buffer. If one is too
 * short, nothing is written. It takes up to 4.5 KiB of stack. */
AR20_API enum ar20_status ar20_write_upload(const struct ar20_program *program, const struct ar20_buffer *buffers,
                                            const struct ar20_draw_state *state, uint32_t *words, uint32_t *memory);

/* `value` with the bits that the program needs in register `reg`. Use it for what you write to 0x343, 0x402 or
 * 0x403 while the program is bound. */
AR20_API uint32_t ar20_merge_register(const struct ar20_program *program, uint32_t reg, uint32_t value);

/* The bits that a value adds to its word: rounded to nearest, ties away from zero, and saturated. */
AR20_API uint32_t ar20_encode(enum ar20_format format, float value);

#ifdef __cplusplus
}
#endif

#endif
