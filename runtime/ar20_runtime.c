/* The runtime of ar20c. The compiler decides every word and stores it in the `.ar20.bind` section, with lists of what
 * to add to it; this file checks those lists once, and then follows them. docs/formats.md has their layout. */
#include "ar20_runtime.h"

#define AR20_TABLE_MAGIC 0x42303241u
#define AR20_MAX_VALUES 1024u
/* A place is the index of a word in the channel's words or, with this bit, in the program's memory. */
#define AR20_IN_MEMORY 0x80000000u
/* A run with this source copies from the table itself. Any other is the index of a buffer. */
#define AR20_FROM_TABLE AR20_NONE

/* The words of the table's header. The offset, count and record size of each list follow. */
enum {
    AR20_H_MAGIC, AR20_H_VERSION, AR20_H_WORDS, AR20_H_CHECKSUM, AR20_H_FLAGS, AR20_H_PASSES, AR20_H_WAIT_WORDS,
    AR20_H_RELOAD_WORDS, AR20_H_PARKING_BYTES, AR20_H_SPILL_BYTES, AR20_H_TRAM_SETUP, AR20_H_LISTS
};

enum {
    AR20_L_BIND, AR20_L_MEMORY, AR20_L_UPLOAD, AR20_L_NAMES, AR20_L_FILLS, AR20_L_STATE, AR20_L_RUNS, AR20_L_STEPS,
    AR20_L_BUFFERS, AR20_L_ATTRIBUTES, AR20_L_SAMPLERS, AR20_L_TARGETS, AR20_LISTS
};

/* What a fill adds to a bind word. */
enum {
    AR20_F_MEMORY, AR20_F_PARKING, AR20_F_SPILL, AR20_F_CULLING, AR20_F_STENCIL, AR20_F_DEPTH, AR20_F_MAX_T,
    AR20_F_MIN_T, AR20_F_SYNCPOINT, AR20_F_WAIT, AR20_FILLS
};

/* The fields of a run: `rows` times `width` scalars, which lie `pitch` bytes apart and go to consecutive words. */
enum {
    AR20_R_SOURCE, AR20_R_OFFSET, AR20_R_OFFSET_STEP, AR20_R_PLACE, AR20_R_PLACE_STEP, AR20_R_WIDTH, AR20_R_ROWS,
    AR20_R_SCALAR, AR20_R_FORMAT, AR20_R_PITCH
};

/* A step is its operation, the value that it sets or, for AR20_S_WRITE, reads, and three operands. */
enum {
    AR20_S_NEG, AR20_S_ABS, AR20_S_FLOOR, AR20_S_RCP, AR20_S_RSQ, AR20_S_SQRT, AR20_S_LOG2, AR20_S_EXP2, AR20_S_SIN,
    AR20_S_COS, AR20_S_ADD, AR20_S_MUL, AR20_S_MIN, AR20_S_MAX, AR20_S_LT, AR20_S_LE, AR20_S_EQ, AR20_S_NE,
    AR20_S_SELECT, AR20_S_READ = 64, AR20_S_DRIVER, AR20_S_CONSTANT, AR20_S_WRITE
};

enum { AR20_DRIVER_VALUES = 13, AR20_BUFFER_SIZE_FIELD = 8, AR20_BUFFER_INITIAL_FIELD = 12 };

typedef const unsigned char *ar20_bytes;

struct ar20_list {
    ar20_bytes first;
    uint32_t count, record_bytes;
};

/* Word `index` from `at`. Compilers make this one load where the host allows it. */
static inline uint32_t ar20_word(ar20_bytes at, size_t index)
{
    at += 4 * index;
    return (uint32_t)at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static inline struct ar20_list ar20_list_of(const void *table, unsigned which)
{
    ar20_bytes entry = (ar20_bytes)table + 4 * (AR20_H_LISTS + 3 * which);
    struct ar20_list list;
    list.first = (ar20_bytes)table + 4 * (size_t)ar20_word(entry, 0);
    list.count = ar20_word(entry, 1);
    list.record_bytes = 4 * ar20_word(entry, 2);
    return list;
}

static inline ar20_bytes ar20_record(const void *table, unsigned which, uint32_t index)
{
    struct ar20_list list = ar20_list_of(table, which);
    return list.first + (size_t)index * list.record_bytes;
}

/* ---- Numbers ---- */

union ar20_single {
    float value;
    uint32_t bits;
};

union ar20_double {
    double value;
    uint64_t bits;
};

static inline float ar20_float(uint32_t bits)
{
    union ar20_single number;
    number.bits = bits;
    return number.value;
}

static inline uint32_t ar20_bits(float value)
{
    union ar20_single number;
    number.value = value;
    return number.bits;
}

AR20_API uint32_t ar20_encode(enum ar20_format format, float value)
{
    uint32_t bits = ar20_bits(value), magnitude = bits & 0x7fffffffu;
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

static float ar20_scalar_value(uint32_t scalar, uint32_t bits)
{
    switch (scalar) {
    case AR20_SCALAR_I32: return bits >> 31 ? -(float)(0u - bits) : (float)bits;
    case AR20_SCALAR_U32: return (float)bits;
    case AR20_SCALAR_BOOL: return bits ? 1.0f : 0.0f;
    default: return ar20_float(bits);
    }
}

/* The functions of host programs work in double precision, so that their results round as the compiler's do. */

#define AR20_NAN 0x7fc00000u
#define AR20_INFINITY 0x7f800000u
#define AR20_TAU 6.283185307179586
#define AR20_LN2 0.6931471805599453

static double ar20_floor(double x)
{
    const double whole = 4503599627370496.0; /* 2^52: from here on, no double has a fraction */
    double shift = x < 0 ? -whole : whole, nearest;
    volatile double shifted = x + shift;
    if (!(x > -whole && x < whole))
        return x;
    nearest = shifted - shift;
    return nearest == x ? x : nearest > x ? nearest - 1 : nearest;
}

static double ar20_sqrt(double x)
{
    union ar20_double root;
    int i;
    if (!(x > 0 && x < ar20_float(AR20_INFINITY)))
        return x < 0 ? ar20_float(AR20_NAN) : x;
    root.value = x;
    root.bits = (root.bits >> 1) + ((uint64_t)1023 << 51);
    for (i = 0; i < 5; i++)
        root.value = 0.5 * (root.value + x / root.value);
    return root.value;
}

static double ar20_log2(double x)
{
    union ar20_double mantissa;
    double ratio, sum = 0;
    int exponent, term;
    if (!(x > 0 && x < ar20_float(AR20_INFINITY)))
        return x < 0 ? ar20_float(AR20_NAN) : x == 0 ? -ar20_float(AR20_INFINITY) : x;
    mantissa.value = x * 1.4142135623730951;
    exponent = (int)(mantissa.bits >> 52) - 1023;
    mantissa.value = x;
    mantissa.bits -= (uint64_t)exponent << 52;
    ratio = (mantissa.value - 1) / (mantissa.value + 1);
    for (term = 23; term > 0; term -= 2)
        sum = sum * ratio * ratio + 1.0 / term;
    return exponent + 2 * ratio * sum / AR20_LN2;
}

static double ar20_exp2(double x)
{
    union ar20_double scale;
    double whole, sum = 1;
    int term;
    if (!(x > -160 && x < 128))
        return x < 0 ? 0 : x > 0 ? ar20_float(AR20_INFINITY) : x;
    whole = ar20_floor(x + 0.5);
    for (term = 15; term > 0; term--)
        sum = 1 + sum * (x - whole) * AR20_LN2 / term;
    scale.bits = (uint64_t)((int)whole + 1023) << 52;
    return sum * scale.value;
}

static double ar20_sine_of_turns(double turns)
{
    double part = turns - ar20_floor(turns + 0.5), sum = 1, angle;
    int term;
    if (part < -0.5) /* the sum above can round up to the next whole number */
        part += 1;
    angle = AR20_TAU * (part > 0.25 ? 0.5 - part : part < -0.25 ? -0.5 - part : part);
    for (term = 23; term > 1; term -= 2)
        sum = 1 - sum * angle * angle / (term * (term - 1));
    return angle * sum;
}

static float ar20_apply(uint32_t operation, float a, float b, float c)
{
    switch (operation) {
    case AR20_S_NEG: return -a;
    case AR20_S_ABS: return ar20_float(ar20_bits(a) & 0x7fffffffu);
    case AR20_S_FLOOR: return (float)ar20_floor(a);
    case AR20_S_RCP: return 1.0f / a;
    case AR20_S_RSQ: return (float)(1 / ar20_sqrt(a));
    case AR20_S_SQRT: return (float)ar20_sqrt(a);
    case AR20_S_LOG2: return (float)ar20_log2(a);
    case AR20_S_EXP2: return (float)ar20_exp2(a);
    case AR20_S_SIN: return (float)ar20_sine_of_turns(a / AR20_TAU);
    case AR20_S_COS: return (float)ar20_sine_of_turns(a / AR20_TAU + 0.25);
    case AR20_S_ADD: return a + b;
    case AR20_S_MUL: return a * b;
    case AR20_S_MIN: return b < a ? b : a;
    case AR20_S_MAX: return b > a ? b : a;
    case AR20_S_LT: return a < b ? 1.0f : 0.0f;
    case AR20_S_LE: return a <= b ? 1.0f : 0.0f;
    case AR20_S_EQ: return a == b ? 1.0f : 0.0f;
    case AR20_S_NE: return a != b ? 1.0f : 0.0f;
    default: return a != 0 ? b : c;
    }
}

static float ar20_driver_value(const struct ar20_draw_state *state, uint32_t which)
{
    const float first_row = 8192.0f; /* what the hardware adds to a pixel's position */
    switch (which) {
    case 0: case 1: case 2: case 3: return state->blend_color[which];
    case 4: case 5: return state->depth_range[which - 4];
    case 6: return state->depth_range[1] - state->depth_range[0];
    case 7: return state->flipped_height ? -1.0f : 1.0f;
    case 8: return state->flipped_height ? first_row + (float)state->flipped_height - 1.0f : -first_row;
    case 9: return (float)state->instance_index;
    case 10: return (float)state->base_vertex;
    case 11: return (float)state->base_instance;
    default: return (float)state->draw_index;
    }
}

/* ---- Opening ---- */

/* Whether `span` words from `place` lie within the channel's `words` or the `memory` words. */
static int ar20_place_fits(uint32_t place, uint64_t span, uint32_t words, uint32_t memory)
{
    return (place & ~AR20_IN_MEMORY) + span <= (place & AR20_IN_MEMORY ? memory : words);
}

static int ar20_read_fits(const struct ar20_program *program, uint32_t buffer, uint64_t end)
{
    return buffer < program->buffer_count &&
           end <= ar20_word(ar20_record(program->table, AR20_L_BUFFERS, buffer), AR20_BUFFER_SIZE_FIELD);
}

static int ar20_lists_fit(ar20_bytes table, uint32_t words)
{
    /* A later release may add fields to the end of a record. */
    static const unsigned char fields[AR20_LISTS] = {1, 1, 1, 1, 3, 3, 10, 5, 13, 5, 11, 3};
    unsigned which;
    for (which = 0; which < AR20_LISTS; which++) {
        ar20_bytes entry = table + 4 * (AR20_H_LISTS + 3 * which);
        uint32_t size = ar20_word(entry, 2);
        if (size < fields[which] || size > (which <= AR20_L_NAMES ? 1 : 256) ||
            ar20_word(entry, 0) + (uint64_t)ar20_word(entry, 1) * size > words)
            return 0;
    }
    return 1;
}

static int ar20_fills_fit(const struct ar20_program *program)
{
    struct ar20_list fills = ar20_list_of(program->table, AR20_L_FILLS);
    for (; fills.count--; fills.first += fills.record_bytes)
        if (!ar20_place_fits(ar20_word(fills.first, 0), 1, program->bind_words, program->memory_words) ||
            ar20_word(fills.first, 1) >= AR20_FILLS)
            return 0;
    return ar20_word((ar20_bytes)program->table, AR20_H_WAIT_WORDS) <= program->bind_words;
}

static int ar20_runs_fit(const struct ar20_program *program)
{
    struct ar20_list runs = ar20_list_of(program->table, AR20_L_RUNS);
    uint64_t table_bytes = 4 * (uint64_t)ar20_word((ar20_bytes)program->table, AR20_H_WORDS);
    /* A word gets its literals and two halves at most, which bounds the time of an upload. */
    uint64_t budget = 3 * ((uint64_t)program->upload_words + program->reload_words);
    for (; runs.count--; runs.first += runs.record_bytes) {
        ar20_bytes run = runs.first;
        uint32_t source = ar20_word(run, AR20_R_SOURCE), width = ar20_word(run, AR20_R_WIDTH);
        uint32_t rows = ar20_word(run, AR20_R_ROWS);
        uint64_t end, span;
        if (width - 1 >= 1u << 20 || rows - 1 >= 1u << 20 || (uint64_t)width * rows > budget)
            return 0;
        budget -= (uint64_t)width * rows;
        end = ar20_word(run, AR20_R_OFFSET) + (uint64_t)(rows - 1) * ar20_word(run, AR20_R_OFFSET_STEP) +
              (uint64_t)(width - 1) * ar20_word(run, AR20_R_PITCH) + 4;
        span = (uint64_t)(rows - 1) * ar20_word(run, AR20_R_PLACE_STEP) + width;
        if (!(source == AR20_FROM_TABLE ? end <= table_bytes : ar20_read_fits(program, source, end)) ||
            !ar20_place_fits(ar20_word(run, AR20_R_PLACE), span, program->upload_words, program->reload_words) ||
            ar20_word(run, AR20_R_SCALAR) > AR20_SCALAR_BOOL || ar20_word(run, AR20_R_FORMAT) > AR20_FX10_HIGH)
            return 0;
    }
    return 1;
}

static int ar20_steps_fit(const struct ar20_program *program)
{
    struct ar20_list steps = ar20_list_of(program->table, AR20_L_STEPS);
    uint32_t set = 0; /* the values below this have been set */
    for (; steps.count--; steps.first += steps.record_bytes) {
        uint32_t operation = ar20_word(steps.first, 0), value = ar20_word(steps.first, 1);
        uint32_t a = ar20_word(steps.first, 2), b = ar20_word(steps.first, 3), c = ar20_word(steps.first, 4);
        int fits;
        switch (operation) {
        case AR20_S_READ: fits = ar20_read_fits(program, a, (uint64_t)b + 4) && c <= AR20_SCALAR_BOOL; break;
        case AR20_S_DRIVER: fits = a < AR20_DRIVER_VALUES; break;
        case AR20_S_CONSTANT: fits = 1; break;
        case AR20_S_WRITE:
            fits = value < set && b <= AR20_FX10_HIGH &&
                   ar20_place_fits(a, 1, program->upload_words, program->reload_words);
            break;
        default: fits = operation <= AR20_S_SELECT && a < set && b < set && c < set;
        }
        if (!fits || value > set || value >= AR20_MAX_VALUES)
            return 0;
        set += value == set;
    }
    return 1;
}

/* Whether word `field` of each record of a list is less than `limit`. */
static int ar20_all_below(const void *table, unsigned which, unsigned field, uint32_t limit)
{
    struct ar20_list list = ar20_list_of(table, which);
    for (; list.count--; list.first += list.record_bytes)
        if (ar20_word(list.first, field) >= limit)
            return 0;
    return 1;
}

/* Callers index their own arrays with these fields, and print the names. */
static int ar20_descriptions_fit(const void *table)
{
    static const unsigned char limits[][3] = {
        {AR20_L_BUFFERS, 1, AR20_BLOCK_SAMPLER_STATE + 1}, {AR20_L_BUFFERS, 2, AR20_SCALAR_BOOL + 1},
        {AR20_L_BUFFERS, 3, 2}, {AR20_L_ATTRIBUTES, 3, 5}, {AR20_L_ATTRIBUTES, 4, 16}, {AR20_L_SAMPLERS, 1, 16},
        {AR20_L_SAMPLERS, 2, AR20_TEXTURE_2D_ARRAY + 1}, {AR20_L_SAMPLERS, 9, AR20_DEPTH16 + 1},
        {AR20_L_TARGETS, 0, 8}, {AR20_L_TARGETS, 1, AR20_FIXED_SIGNED},
    };
    struct ar20_list names = ar20_list_of(table, AR20_L_NAMES), buffers = ar20_list_of(table, AR20_L_BUFFERS);
    unsigned i;
    for (; buffers.count--; buffers.first += buffers.record_bytes) {
        uint32_t initial = ar20_word(buffers.first, AR20_BUFFER_INITIAL_FIELD);
        if (initial != AR20_NONE && (uint64_t)initial + ar20_word(buffers.first, AR20_BUFFER_SIZE_FIELD) > 4 * names.count)
            return 0;
    }
    if (names.count && names.first[4 * (size_t)names.count - 1] != 0)
        return 0;
    for (i = AR20_L_BUFFERS; i <= AR20_L_SAMPLERS; i++)
        if (!ar20_all_below(table, i, 0, 4 * names.count))
            return 0;
    for (i = 0; i < sizeof limits / sizeof limits[0]; i++)
        if (!ar20_all_below(table, limits[i][0], limits[i][1], limits[i][2]))
            return 0;
    return 1;
}

/* Empties `program`, and returns `status`. */
static enum ar20_status ar20_refuse(struct ar20_program *program, enum ar20_status status)
{
    program->table = NULL;
    program->bind_words = program->upload_words = program->memory_words = program->reload_words = 0;
    program->parking_bytes = program->spill_bytes = program->passes = program->flags = 0;
    program->buffer_count = program->attribute_count = program->sampler_count = program->target_count = 0;
    return status;
}

AR20_API enum ar20_status ar20_open_table(struct ar20_program *program, const void *table, size_t size)
{
    const uint32_t header_words = AR20_H_LISTS + 3 * AR20_LISTS;
    ar20_bytes bytes = (ar20_bytes)table;
    uint32_t words, index, sum = 0;
    if (size < 4 * AR20_H_FLAGS || ar20_word(bytes, AR20_H_MAGIC) != AR20_TABLE_MAGIC)
        return ar20_refuse(program, AR20_DAMAGED);
    if (ar20_word(bytes, AR20_H_VERSION) > AR20_RUNTIME_VERSION)
        return ar20_refuse(program, AR20_TOO_NEW);
    words = ar20_word(bytes, AR20_H_WORDS);
    if (ar20_word(bytes, AR20_H_VERSION) == 0 || words < header_words || words > size / 4 || words >> 28)
        return ar20_refuse(program, AR20_DAMAGED);
    for (index = AR20_H_FLAGS; index < words; index++)
        sum = ((sum << 13 | sum >> 19) ^ ar20_word(bytes, index)) * 0x9e3779b1u;
    if (sum != ar20_word(bytes, AR20_H_CHECKSUM) || !ar20_lists_fit(bytes, words))
        return ar20_refuse(program, AR20_DAMAGED);

    program->table = table;
    program->bind_words = ar20_list_of(table, AR20_L_BIND).count;
    program->upload_words = ar20_list_of(table, AR20_L_UPLOAD).count;
    program->memory_words = ar20_list_of(table, AR20_L_MEMORY).count;
    program->reload_words = ar20_word(bytes, AR20_H_RELOAD_WORDS);
    program->parking_bytes = ar20_word(bytes, AR20_H_PARKING_BYTES);
    program->spill_bytes = ar20_word(bytes, AR20_H_SPILL_BYTES);
    program->buffer_count = ar20_list_of(table, AR20_L_BUFFERS).count;
    program->attribute_count = ar20_list_of(table, AR20_L_ATTRIBUTES).count;
    program->sampler_count = ar20_list_of(table, AR20_L_SAMPLERS).count;
    program->target_count = ar20_list_of(table, AR20_L_TARGETS).count;
    program->passes = ar20_word(bytes, AR20_H_PASSES);
    program->flags = ar20_word(bytes, AR20_H_FLAGS);
    if (program->reload_words > program->memory_words || !ar20_fills_fit(program) || !ar20_runs_fit(program) ||
        !ar20_steps_fit(program) || !ar20_descriptions_fit(table))
        return ar20_refuse(program, AR20_DAMAGED);
    return AR20_OK;
}

/* Whether the section with this ELF header lies within a file of `size` bytes. */
static int ar20_section_fits(ar20_bytes header, size_t size)
{
    return (uint64_t)ar20_word(header, 4) + ar20_word(header, 5) <= size;
}

/* Whether the section with this header is called `name`, by the section of names with the header `names`. */
static int ar20_section_is(ar20_bytes file, ar20_bytes names, ar20_bytes header, const char *name)
{
    uint32_t at;
    for (at = ar20_word(header, 0); at < ar20_word(names, 5); at++, name++) {
        if (file[(size_t)ar20_word(names, 4) + at] != (unsigned char)*name)
            return 0;
        if (!*name)
            return 1;
    }
    return 0;
}

AR20_API enum ar20_status ar20_open(struct ar20_program *program, const void *file, size_t size)
{
    const uint32_t file_header = 52, section_header = 40;
    ar20_bytes bytes = (ar20_bytes)file, header, names;
    uint32_t count;
    int is_ours = 0, linked_parts = 0;
    if (size < 8 || ar20_word(bytes, 0) != 0x464c457fu || bytes[4] != 1 || bytes[5] != 1)
        return ar20_refuse(program, AR20_NOT_A_CONTAINER);
    if (size < file_header)
        return ar20_refuse(program, AR20_DAMAGED);
    count = ar20_word(bytes, 12) & 0xffffu;
    if (ar20_word(bytes, 11) >> 16 != section_header || ar20_word(bytes, 12) >> 16 >= count ||
        (uint64_t)ar20_word(bytes, 8) + count * section_header > size)
        return ar20_refuse(program, AR20_DAMAGED);
    header = bytes + ar20_word(bytes, 8);
    names = header + (ar20_word(bytes, 12) >> 16) * section_header;
    if (!ar20_section_fits(names, size))
        return ar20_refuse(program, AR20_DAMAGED);

    for (; count--; header += section_header) {
        if (ar20_section_is(bytes, names, header, ".ar20.bind"))
            return ar20_section_fits(header, size)
                       ? ar20_open_table(program, bytes + ar20_word(header, 4), ar20_word(header, 5))
                       : ar20_refuse(program, AR20_DAMAGED);
        is_ours |= ar20_section_is(bytes, names, header, ".ar20.reflect");
        linked_parts += ar20_section_is(bytes, names, header, ".ar20.vertex") +
                        ar20_section_is(bytes, names, header, ".ar20.link") +
                        ar20_section_is(bytes, names, header, ".ar20.fragment");
    }
    return ar20_refuse(program, !is_ours ? AR20_NOT_A_CONTAINER : linked_parts < 3 ? AR20_NOT_LINKED : AR20_NEEDS_UPGRADE);
}

/* The part of an archive whose offset and size are at `entry`, or null if it reaches past the end. */
static ar20_bytes ar20_archive_part(ar20_bytes archive, size_t size, ar20_bytes entry)
{
    uint32_t offset = ar20_word(entry, 0);
    return offset <= size && ar20_word(entry, 1) <= size - offset ? archive + offset : NULL;
}

/* Negative, zero or positive as the string `name` sorts before, with or after the `length` bytes of `other`. */
static int ar20_compare_name(ar20_bytes name, ar20_bytes other, uint32_t length)
{
    for (; length > 0 && *name; name++, other++, length--)
        if (*name != *other)
            return *name - *other;
    return *name ? 1 : length > 0 ? -1 : 0;
}

AR20_API enum ar20_status ar20_find(struct ar20_buffer *container, const void *archive, size_t size, const char *name)
{
    /* A header of "AR20ARCH", the version and a count; then rows of a name's part and a container's, sorted by name. */
    const size_t row_bytes = 16;
    ar20_bytes file = (ar20_bytes)archive;
    size_t low = 0, high;
    container->data = NULL;
    container->size = 0;
    if (size < row_bytes || ar20_word(file, 0) != 0x30325241u || ar20_word(file, 1) != 0x48435241u)
        return AR20_NOT_A_CONTAINER;
    if (ar20_word(file, 2) != 1)
        return AR20_TOO_NEW;
    high = ar20_word(file, 3);
    if (high >= size / row_bytes)
        return AR20_DAMAGED;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        ar20_bytes row = file + row_bytes * (middle + 1);
        ar20_bytes other = ar20_archive_part(file, size, row), data = ar20_archive_part(file, size, row + 8);
        int order;
        if (!other || !data)
            return AR20_DAMAGED;
        order = ar20_compare_name((ar20_bytes)name, other, ar20_word(row, 1));
        if (order == 0) {
            container->data = data;
            container->size = ar20_word(row, 3);
            return AR20_OK;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return AR20_NOT_FOUND;
}

AR20_API const char *ar20_status_text(enum ar20_status status)
{
    switch (status) {
    case AR20_OK: return "no error";
    case AR20_NOT_A_CONTAINER: return "the file is not an ar20c container, or not an archive";
    case AR20_DAMAGED: return "the file is cut short or overwritten; compile it again";
    case AR20_NOT_LINKED: return "the container lacks a stage; compile both together, or use `ar20c link`";
    case AR20_NEEDS_UPGRADE: return "the container has no bind words; add them with `ar20c objcopy --upgrade FILE`";
    case AR20_TOO_NEW: return "the file is newer than this runtime; use the runtime of the ar20c that wrote it";
    case AR20_SHORT_BUFFER: return "a buffer is null, or shorter than ar20_get_buffer says";
    case AR20_NOT_FOUND: return "there is no program of that name";
    }
    return "unknown status";
}

/* ---- Describing ---- */

static const char *ar20_name(const struct ar20_program *program, ar20_bytes record)
{
    return (const char *)ar20_list_of(program->table, AR20_L_NAMES).first + ar20_word(record, 0);
}

static void ar20_read_descriptor(struct ar20_descriptor *descriptor, ar20_bytes record, unsigned field)
{
    descriptor->set = ar20_word(record, field);
    descriptor->binding = ar20_word(record, field + 1);
    descriptor->element = ar20_word(record, field + 2);
}

AR20_API int ar20_get_buffer(const struct ar20_program *program, uint32_t index, struct ar20_buffer_info *info)
{
    ar20_bytes record;
    uint32_t initial;
    if (index >= program->buffer_count)
        return 0;
    record = ar20_record(program->table, AR20_L_BUFFERS, index);
    info->name = ar20_name(program, record);
    info->block = (enum ar20_block)ar20_word(record, 1);
    info->scalar = (enum ar20_scalar)ar20_word(record, 2);
    info->fragment = ar20_word(record, 3);
    ar20_read_descriptor(&info->descriptor, record, 4);
    info->location = ar20_word(record, 7);
    info->size = ar20_word(record, AR20_BUFFER_SIZE_FIELD);
    ar20_read_descriptor(&info->sampler, record, 9);
    initial = ar20_word(record, AR20_BUFFER_INITIAL_FIELD);
    info->initial = initial == AR20_NONE ? NULL : ar20_list_of(program->table, AR20_L_NAMES).first + initial;
    return 1;
}

AR20_API int ar20_get_attribute(const struct ar20_program *program, uint32_t index, struct ar20_attribute *info)
{
    ar20_bytes record;
    if (index >= program->attribute_count)
        return 0;
    record = ar20_record(program->table, AR20_L_ATTRIBUTES, index);
    info->name = ar20_name(program, record);
    info->location = ar20_word(record, 1);
    info->column = ar20_word(record, 2);
    info->components = ar20_word(record, 3);
    info->slot = ar20_word(record, 4);
    return 1;
}

AR20_API int ar20_get_sampler(const struct ar20_program *program, uint32_t index, struct ar20_sampler *info)
{
    ar20_bytes record;
    if (index >= program->sampler_count)
        return 0;
    record = ar20_record(program->table, AR20_L_SAMPLERS, index);
    info->name = ar20_name(program, record);
    info->unit = ar20_word(record, 1);
    info->kind = (enum ar20_texture)ar20_word(record, 2);
    ar20_read_descriptor(&info->image, record, 3);
    ar20_read_descriptor(&info->sampler, record, 6);
    info->texels = (enum ar20_texels)ar20_word(record, 9);
    info->flags = ar20_word(record, 10);
    return 1;
}

AR20_API int ar20_get_target(const struct ar20_program *program, uint32_t index, struct ar20_target *info)
{
    ar20_bytes record;
    if (index >= program->target_count)
        return 0;
    record = ar20_record(program->table, AR20_L_TARGETS, index);
    info->output = ar20_word(record, 0);
    info->texels = (enum ar20_texels)ar20_word(record, 1);
    info->logic_op = ar20_word(record, 2);
    return 1;
}

/* ---- Writing words ---- */

/* Four at a time, since a matrix palette is most of what a skinned draw costs. */
static inline void ar20_copy(uint32_t *to, ar20_bytes from, size_t pitch, uint32_t count)
{
    /* Each loop stops short of the last word, so that `from` never leaves its buffer. */
    uint32_t *last, *fours;
    if (!count)
        return;
    last = to + (count - 1);
    for (fours = to + ((count - 1) & ~3u); to != fours; to += 4, from += 4 * pitch) {
        uint32_t x = ar20_word(from, 0), y = ar20_word(from + pitch, 0);
        uint32_t z = ar20_word(from + 2 * pitch, 0), w = ar20_word(from + 3 * pitch, 0);
        to[0] = x, to[1] = y, to[2] = z, to[3] = w;
    }
    for (; to != last; from += pitch)
        *to++ = ar20_word(from, 0);
    *to = ar20_word(from, 0);
}

static inline uint32_t *ar20_at(uint32_t place, uint32_t *words, uint32_t *memory)
{
    return (place & AR20_IN_MEMORY ? memory : words) + (place & ~AR20_IN_MEMORY);
}

/* An fx10 shares its word, which has its literals by now. */
static inline void ar20_put(uint32_t *word, uint32_t format, float value)
{
    *word = (format >= AR20_FX10_LOW ? *word : 0) | ar20_encode((enum ar20_format)format, value);
}

AR20_API void ar20_init_channel(struct ar20_channel *channel, uint32_t syncpoint, uint32_t wait_base)
{
    channel->memory = channel->parking = channel->spill = channel->culling = channel->top_row_first = 0;
    channel->stencil_control = 0x48;
    channel->depth_control = 0x710;
    channel->tram_setup = channel->wait_offset = 0;
    channel->syncpoint = syncpoint;
    channel->wait_base = wait_base;
}

AR20_API void ar20_init_draw_state(struct ar20_draw_state *state)
{
    state->blend_color[0] = state->blend_color[1] = state->blend_color[2] = state->blend_color[3] = 0.0f;
    state->depth_range[0] = 0.0f;
    state->depth_range[1] = 1.0f;
    state->flipped_height = state->instance_index = state->base_instance = state->draw_index = 0;
    state->base_vertex = 0;
}

AR20_API size_t ar20_write_bind(const struct ar20_program *program, struct ar20_channel *channel, uint32_t *words,
                                uint32_t *memory)
{
    ar20_bytes table = (ar20_bytes)program->table;
    uint32_t inputs[AR20_FILLS], skipped = 0;
    struct ar20_list fills;
    if (!table)
        return 0;
    if (channel->syncpoint == AR20_NONE || channel->tram_setup == ar20_word(table, AR20_H_TRAM_SETUP))
        skipped = ar20_word(table, AR20_H_WAIT_WORDS);
    else
        channel->wait_offset++;
    channel->tram_setup = ar20_word(table, AR20_H_TRAM_SETUP);

    inputs[AR20_F_MEMORY] = channel->memory;
    inputs[AR20_F_PARKING] = channel->parking;
    inputs[AR20_F_SPILL] = channel->spill;
    inputs[AR20_F_CULLING] = channel->culling;
    inputs[AR20_F_STENCIL] = channel->stencil_control;
    inputs[AR20_F_DEPTH] = channel->depth_control;
    inputs[AR20_F_MAX_T] = ar20_bits(channel->top_row_first ? 1.0f : 0.0f);
    inputs[AR20_F_MIN_T] = ar20_bits(channel->top_row_first ? 0.0f : 1.0f);
    inputs[AR20_F_SYNCPOINT] = channel->syncpoint;
    inputs[AR20_F_WAIT] = channel->syncpoint << 24 | (channel->wait_base & 0xffu) << 16 | (channel->wait_offset & 0xffffu);

    if (program->bind_words > skipped)
        ar20_copy(words, ar20_record(table, AR20_L_BIND, skipped), 4, program->bind_words - skipped);
    if (memory)
        ar20_copy(memory, ar20_list_of(table, AR20_L_MEMORY).first, 4, program->memory_words);
    for (fills = ar20_list_of(table, AR20_L_FILLS); fills.count--; fills.first += fills.record_bytes) {
        uint32_t place = ar20_word(fills.first, 0), value = inputs[ar20_word(fills.first, 1)] & ar20_word(fills.first, 2);
        if (place & AR20_IN_MEMORY ? memory != NULL : place >= skipped)
            *ar20_at(place & AR20_IN_MEMORY ? place : place - skipped, words, memory) += value;
    }
    return program->bind_words - skipped;
}

static void ar20_follow_run(ar20_bytes run, ar20_bytes from, uint32_t *to)
{
    uint32_t width = ar20_word(run, AR20_R_WIDTH), rows = ar20_word(run, AR20_R_ROWS);
    uint32_t scalar = ar20_word(run, AR20_R_SCALAR), format = ar20_word(run, AR20_R_FORMAT);
    uint32_t from_step = ar20_word(run, AR20_R_OFFSET_STEP), to_step = ar20_word(run, AR20_R_PLACE_STEP), index;
    size_t pitch = ar20_word(run, AR20_R_PITCH);
    for (;; from += from_step, to += to_step) {
        if (scalar == AR20_SCALAR_F32 && format == AR20_F32)
            ar20_copy(to, from, pitch, width);
        else
            for (index = 0; index < width; index++)
                ar20_put(to + index, format, ar20_scalar_value(scalar, ar20_word(from + index * pitch, 0)));
        if (!--rows)
            return;
    }
}

static void ar20_follow_steps(struct ar20_list steps, const struct ar20_buffer *buffers,
                              const struct ar20_draw_state *state, uint32_t *words, uint32_t *memory)
{
    float values[AR20_MAX_VALUES];
    for (; steps.count--; steps.first += steps.record_bytes) {
        uint32_t operation = ar20_word(steps.first, 0);
        uint32_t a = ar20_word(steps.first, 2), b = ar20_word(steps.first, 3), c = ar20_word(steps.first, 4);
        float *value = &values[ar20_word(steps.first, 1)];
        switch (operation) {
        case AR20_S_READ: *value = ar20_scalar_value(c, ar20_word((ar20_bytes)buffers[a].data + b, 0)); break;
        case AR20_S_DRIVER: *value = ar20_driver_value(state, a); break;
        case AR20_S_CONSTANT: *value = ar20_float(a); break;
        case AR20_S_WRITE: ar20_put(ar20_at(a, words, memory), b, *value); break;
        default:
            *value = ar20_apply(operation, values[a], values[b], values[c]);
            if (*value != *value)
                *value = ar20_float(AR20_NAN);
        }
    }
}

AR20_API enum ar20_status ar20_write_upload(const struct ar20_program *program, const struct ar20_buffer *buffers,
                                            const struct ar20_draw_state *state, uint32_t *words, uint32_t *memory)
{
    ar20_bytes table = (ar20_bytes)program->table;
    struct ar20_list list;
    uint32_t index;
    if (!table)
        return AR20_NOT_A_CONTAINER;
    list = ar20_list_of(table, AR20_L_BUFFERS);
    for (index = 0; index < list.count; index++, list.first += list.record_bytes)
        if (!buffers[index].data || buffers[index].size < ar20_word(list.first, AR20_BUFFER_SIZE_FIELD))
            return AR20_SHORT_BUFFER;
    for (list = ar20_list_of(table, AR20_L_RUNS); list.count--; list.first += list.record_bytes) {
        uint32_t source = ar20_word(list.first, AR20_R_SOURCE);
        ar20_bytes from = source == AR20_FROM_TABLE ? table : (ar20_bytes)buffers[source].data;
        ar20_follow_run(list.first, from + ar20_word(list.first, AR20_R_OFFSET),
                        ar20_at(ar20_word(list.first, AR20_R_PLACE), words, memory));
    }
    list = ar20_list_of(table, AR20_L_STEPS);
    if (list.count)
        ar20_follow_steps(list, buffers, state, words, memory);
    return AR20_OK;
}

AR20_API uint32_t ar20_merge_register(const struct ar20_program *program, uint32_t reg, uint32_t value)
{
    struct ar20_list rows;
    if (!program->table)
        return value;
    for (rows = ar20_list_of(program->table, AR20_L_STATE); rows.count--; rows.first += rows.record_bytes)
        if (ar20_word(rows.first, 0) == reg)
            return (value & ~ar20_word(rows.first, 1)) | ar20_word(rows.first, 2);
    return value;
}
