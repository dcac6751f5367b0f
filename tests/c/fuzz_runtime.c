/* The libFuzzer target of the C runtime; `tools/fuzz-runtime` builds and runs it.
 *
 * An input is an archive, a container or a bare `.ar20.bind` section. The last also gets a right checksum, which
 * would otherwise stop the fuzzer short of all that lies behind it. Every buffer has exactly the size that the
 * runtime asks for, so that AddressSanitizer sees any access past it. */
#include <stdlib.h>
#include <string.h>

#include "ar20_runtime.h"

/* An application would refuse a program that asks for more. */
enum { MAX_BUFFERS = 256, MAX_BUFFER_BYTES = 1 << 16 };

static volatile size_t sink;

static void describe(const struct ar20_program *program)
{
    struct ar20_attribute attribute;
    struct ar20_sampler sampler;
    struct ar20_target target;
    uint32_t i;
    for (i = 0; ar20_get_attribute(program, i, &attribute); i++)
        if (sink = strlen(attribute.name), attribute.slot > 15 || attribute.components > 4)
            abort();
    for (i = 0; ar20_get_sampler(program, i, &sampler); i++)
        if (sink = strlen(sampler.name), sampler.unit > 15)
            abort();
    for (i = 0; ar20_get_target(program, i, &target); i++)
        if (target.output > 7)
            abort();
    sink = ar20_merge_register(program, 0x403, 0x710);
}

static void bind(const struct ar20_program *program)
{
    uint32_t *words = malloc(4 * (size_t)program->bind_words), *memory = malloc(4 * (size_t)program->memory_words);
    struct ar20_channel channel;
    ar20_init_channel(&channel, 22, 3);
    /* The first waits, and the second does not. */
    if (ar20_write_bind(program, &channel, words, memory) > program->bind_words ||
        ar20_write_bind(program, &channel, words, NULL) > program->bind_words)
        abort();
    free(words), free(memory);
}

/* The uniforms are bytes from the end of the input, so that the fuzzer steers the arithmetic too. */
static void upload(const struct ar20_program *program, const uint8_t *data, size_t size)
{
    uint32_t *words = malloc(4 * (size_t)program->upload_words), *memory = malloc(4 * (size_t)program->reload_words);
    struct ar20_buffer buffers[MAX_BUFFERS];
    struct ar20_buffer_info info;
    struct ar20_draw_state state;
    uint32_t count;
    int is_whole = 1;
    for (count = 0; ar20_get_buffer(program, count, &info); count++) {
        size_t given = info.size <= MAX_BUFFER_BYTES ? info.size : 0, steered = given < size ? given : size;
        void *bytes = calloc(given, 1);
        sink = strlen(info.name);
        if (info.initial && info.size)
            sink = ((const unsigned char *)info.initial)[info.size - 1];
        is_whole &= given == info.size;
        buffers[count].data = memcpy(bytes, data + size - steered, steered);
        buffers[count].size = given;
    }
    ar20_init_draw_state(&state);
    state.flipped_height = size & 1;
    if (ar20_write_upload(program, buffers, &state, words, memory) != (is_whole ? AR20_OK : AR20_SHORT_BUFFER))
        abort();
    while (count--)
        free((void *)buffers[count].data);
    free(words), free(memory);
}

static void use(enum ar20_status status, const struct ar20_program *program, const uint8_t *data, size_t size)
{
    sink = strlen(ar20_status_text(status));
    describe(program);
    bind(program);
    if (status == AR20_OK && program->buffer_count <= MAX_BUFFERS)
        upload(program, data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ar20_program program;
    size_t count = size / 4, i;
    use(ar20_open(&program, data, size), &program, data, size);
    use(ar20_open_table(&program, data, size), &program, data, size);
    for (i = 0; i < 3; i++) {
        static const char *const names[] = {"skin", "mixed", ""};
        struct ar20_buffer found;
        if (ar20_find(&found, data, size, names[i]) == AR20_OK)
            use(ar20_open(&program, found.data, found.size), &program, data, size);
    }
    if (count >= 4) {
        uint32_t *table = memcpy(malloc(4 * count), data, 4 * count);
        table[2] = (uint32_t)count;
        for (table[3] = 0, i = 4; i < count; i++)
            table[3] = ((table[3] << 13 | table[3] >> 19) ^ table[i]) * 0x9e3779b1u;
        use(ar20_open_table(&program, table, 4 * count), &program, data, size);
        free(table);
    }
    return 0;
}
