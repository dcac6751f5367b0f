/* Runs the C runtime on jobs from standard input, and writes what it makes to standard output. Both are 32-bit words.
 *
 * A job is a file, a `struct ar20_channel`, a `struct ar20_draw_state`, a count and that many buffers. A file or a
 * buffer is its size and its bytes, unpadded. Each is copied to an odd address at the end of an allocation, so that
 * a sanitizer sees any access past it. The answer is the status of ar20_open and, if that is AR20_OK, the channel,
 * a description, the bind words, the memory, the status of the upload, its words and its memory; each array after
 * its length. */
#include <stdio.h>
#include <stdlib.h>

#include "ar20_runtime.h"

static void take(void *to, size_t size)
{
    if (size && fread(to, size, 1, stdin) != 1)
        exit(2);
}

static struct ar20_buffer take_buffer(void)
{
    struct ar20_buffer buffer;
    uint32_t size;
    char *bytes;
    take(&size, sizeof size);
    bytes = malloc(size + 1);
    take(bytes + 1, size);
    buffer.data = bytes + 1;
    buffer.size = size;
    return buffer;
}

static void drop(struct ar20_buffer buffer)
{
    free((char *)buffer.data - 1);
}

static void give(uint32_t word)
{
    fwrite(&word, sizeof word, 1, stdout);
}

static void give_array(const void *words, size_t count)
{
    give((uint32_t)count);
    fwrite(words, sizeof(uint32_t), count, stdout);
}

/* Never zeros, so that a word which is not written shows. */
static uint32_t *new_words(size_t count)
{
    uint32_t *words = malloc(count ? count * sizeof *words : 1);
    while (count--)
        words[count] = 0xdeadbeefu;
    return words;
}

/* Some numbers of each buffer, attribute and sampler, and the first letter of its name. */
static void describe(const struct ar20_program *program)
{
    struct ar20_buffer_info buffer;
    struct ar20_attribute attribute;
    struct ar20_sampler sampler;
    uint32_t i, at;
    give(2 + 4 * (program->buffer_count + program->attribute_count + program->sampler_count));
    give(program->parking_bytes), give(program->spill_bytes);
    for (i = 0; ar20_get_buffer(program, i, &buffer); i++) {
        uint32_t sum = 0;
        for (at = 0; buffer.initial && at < buffer.size; at++)
            sum += (at + 1) * ((const unsigned char *)buffer.initial)[at];
        give((unsigned char)*buffer.name), give(buffer.size), give(buffer.fragment), give(sum);
    }
    for (i = 0; ar20_get_attribute(program, i, &attribute); i++)
        give((unsigned char)*attribute.name), give(attribute.slot), give(attribute.components), give(attribute.location);
    for (i = 0; ar20_get_sampler(program, i, &sampler); i++)
        give((unsigned char)*sampler.name), give(sampler.unit), give(sampler.image.set), give(sampler.image.binding);
}

static void run(const struct ar20_program *program, struct ar20_channel *channel, const struct ar20_draw_state *state,
                const struct ar20_buffer *buffers)
{
    uint32_t *bind = new_words(program->bind_words), *memory = new_words(program->memory_words);
    uint32_t *upload = new_words(program->upload_words), *reloads = new_words(program->reload_words);
    size_t count = ar20_write_bind(program, channel, bind, memory);
    give_array(channel, sizeof *channel / sizeof(uint32_t));
    describe(program);
    give_array(bind, count);
    give_array(memory, program->memory_words);
    give(ar20_write_upload(program, buffers, state, upload, reloads));
    give_array(upload, program->upload_words);
    give_array(reloads, program->reload_words);
    free(bind), free(memory), free(upload), free(reloads);
}

int main(void)
{
    int next;
    while ((next = getchar()) != EOF) {
        struct ar20_buffer file, *buffers;
        struct ar20_program program;
        struct ar20_channel channel;
        struct ar20_draw_state state;
        enum ar20_status status;
        uint32_t count, i;

        ungetc(next, stdin);
        file = take_buffer();
        take(&channel, sizeof channel);
        take(&state, sizeof state);
        take(&count, sizeof count);
        buffers = malloc(count ? count * sizeof *buffers : 1);
        for (i = 0; i < count; i++)
            buffers[i] = take_buffer();

        status = ar20_open(&program, file.data, file.size);
        give(status);
        if (status == AR20_OK && program.buffer_count != count)
            return 3;
        if (status == AR20_OK)
            run(&program, &channel, &state, buffers);
        for (i = 0; i < count; i++)
            drop(buffers[i]);
        free(buffers);
        drop(file);
    }
    return 0;
}
