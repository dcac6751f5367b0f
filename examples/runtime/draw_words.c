/* Loads a container and prints the words of one draw, as `ar20c run --words` reads them.
 *
 *   draw_words PROGRAM.ar20 [KEY=FILE]...
 *
 * Each FILE has the raw bytes of a buffer. Its KEY is SET.BINDING for a uniform buffer, `push` for the push constants,
 * or else the uniform's name. A buffer that is not given holds its initializer, or zeros. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ar20_runtime.h"

/* A driver gets these from its kernel. */
enum { SYNCPOINT = 22, WAIT_BASE = 3, MEMORY = 0x10000000, PARKING = 0x11000000, SPILL = 0x12000000 };

static void fail(const char *subject, const char *cause)
{
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(1);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail("draw_words", "out of memory");
    return memory;
}

static struct ar20_buffer read_file(const char *path)
{
    struct ar20_buffer buffer;
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *bytes;
    if (size < 0)
        fail(path, "cannot read it");
    rewind(file);
    buffer.data = bytes = allocate((size_t)size, 1);
    buffer.size = fread(bytes, 1, (size_t)size, file);
    fclose(file);
    return buffer;
}

/* The application's bytes for one of the buffers that the program reads. */
static struct ar20_buffer find_buffer(const struct ar20_buffer_info *info, char **arguments)
{
    struct ar20_buffer unset;
    void *bytes;
    char place[32];
    const char *key = info->block == AR20_BLOCK_UNIFORM ? place : info->block == AR20_BLOCK_PUSH ? "push" : info->name;
    sprintf(place, "%lu.%lu", (unsigned long)info->descriptor.set, (unsigned long)info->descriptor.binding);
    printf("# buffer %s: %lu bytes\n", key, (unsigned long)info->size);
    for (; *arguments; arguments++)
        if (strncmp(*arguments, key, strlen(key)) == 0 && (*arguments)[strlen(key)] == '=')
            return read_file(*arguments + strlen(key) + 1);
    bytes = allocate(info->size, 1);
    unset.data = info->initial ? memcpy(bytes, info->initial, info->size) : bytes;
    unset.size = info->size;
    return unset;
}

static void print_words(const uint32_t *words, size_t count)
{
    size_t i;
    for (i = 0; i < count; i++)
        printf("%08lx%c", (unsigned long)words[i], i % 8 == 7 || i + 1 == count ? '\n' : ' ');
}

int main(int argc, char **argv)
{
    struct ar20_program program;
    struct ar20_channel channel;
    struct ar20_draw_state state;
    struct ar20_buffer file, *buffers;
    struct ar20_buffer_info info;
    struct ar20_attribute attribute;
    struct ar20_sampler sampler;
    enum ar20_status status;
    uint32_t *words, *memory, i;
    size_t count;

    if (argc < 2)
        fail("usage", "draw_words PROGRAM.ar20 [KEY=FILE]...");

    /* Once for each program. */
    file = read_file(argv[1]);
    status = ar20_open(&program, file.data, file.size);
    if (status != AR20_OK)
        fail(argv[1], ar20_status_text(status));
    printf("# %lu bytes for parking, %lu for spills\n", (unsigned long)program.parking_bytes,
           (unsigned long)program.spill_bytes);
    for (i = 0; ar20_get_attribute(&program, i, &attribute); i++)
        printf("# attribute slot %lu: %s\n", (unsigned long)attribute.slot, attribute.name);
    for (i = 0; ar20_get_sampler(&program, i, &sampler); i++)
        printf("# texture unit %lu: %s\n", (unsigned long)sampler.unit, sampler.name);
    buffers = allocate(program.buffer_count, sizeof *buffers);
    for (i = 0; ar20_get_buffer(&program, i, &info); i++)
        buffers[i] = find_buffer(&info, argv + 2);
    words = allocate((size_t)program.bind_words + program.upload_words, sizeof *words);
    memory = allocate(program.memory_words, sizeof *memory);

    /* When the program changes. */
    ar20_init_channel(&channel, SYNCPOINT, WAIT_BASE);
    channel.memory = MEMORY;
    channel.parking = PARKING;
    channel.spill = SPILL;
    count = ar20_write_bind(&program, &channel, words, memory);

    /* Before each draw. */
    ar20_init_draw_state(&state);
    status = ar20_write_upload(&program, buffers, &state, words + count, memory);
    if (status != AR20_OK)
        fail(argv[1], ar20_status_text(status));

    printf("memory %08lx\n", (unsigned long)channel.memory);
    print_words(memory, program.memory_words);
    printf("channel\n");
    print_words(words, count + program.upload_words);

    for (i = 0; i < program.buffer_count; i++)
        free((void *)buffers[i].data);
    free(buffers);
    free(words);
    free(memory);
    free((void *)file.data);
    return 0;
}
