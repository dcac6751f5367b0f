/* Finds two programs in the game's archive, and prints the host1x words that bind each and load its uniforms. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ar20_runtime.h"
#include "uniforms.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* GLSL ES 1.00 has no blocks, so the runtime asks for each uniform by name. */
struct uniform {
    const char *name;
    struct ar20_buffer bytes;
};

#define UNIFORM(block, member) { #member, { &(block).member, sizeof (block).member } }

static const sprite_added_uniforms_t spark = { .scale = { 0.25f, 0.25f }, .offset = { -1, -1 }, .tint = { 1, 0.5f, 0, 1 } };
static const struct uniform spark_uniforms[] = { UNIFORM(spark, scale), UNIFORM(spark, offset), UNIFORM(spark, tint) };

static const mesh_day_fog_uniforms_t hill = {
    .transform = { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, -1, -1 }, { 0, 0, -2, 0 } },
    .lamps = { { .direction = { 0, 1, 0 }, .color = { 1, 1, 0.75f } } },
    .fog_color = { 0.5f, 0.5f, 0.625f },
};
static const struct uniform hill_uniforms[] = {
    UNIFORM(hill, transform), UNIFORM(hill, lamps[0].direction), UNIFORM(hill, lamps[0].color), UNIFORM(hill, fog_color),
};

static void check(enum ar20_status status, const char *name)
{
    if (status != AR20_OK) {
        fprintf(stderr, "%s: %s\n", name, ar20_status_text(status));
        exit(1);
    }
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static void print(const char *name, const char *what, const uint32_t *words, size_t count)
{
    printf("%s %s:", name, what);
    for (size_t i = 0; i < count; i++)
        printf(" %08lx", (unsigned long)words[i]);
    printf("\n");
}

static void draw(struct ar20_buffer archive, const char *name, const struct uniform *uniforms, size_t count)
{
    struct ar20_program program;
    struct ar20_buffer container;
    check(ar20_find(&container, archive.data, archive.size, name), name);
    check(ar20_open(&program, container.data, container.size), name);

    struct ar20_buffer *buffers = allocate(program.buffer_count, sizeof *buffers);
    struct ar20_buffer_info wanted;
    for (uint32_t i = 0; ar20_get_buffer(&program, i, &wanted); i++)
        for (size_t j = 0; j < count; j++)
            if (strcmp(wanted.name, uniforms[j].name) == 0)
                buffers[i] = uniforms[j].bytes;

    /* A driver keeps the channel, and gives it the addresses of GPU memory if the program needs any. */
    struct ar20_channel channel;
    struct ar20_draw_state state;
    ar20_init_channel(&channel, AR20_NONE, 0);
    ar20_init_draw_state(&state);
    uint32_t *words = allocate(program.bind_words + program.upload_words, sizeof *words);
    uint32_t *memory = allocate(program.memory_words, sizeof *memory);
    print(name, "bind", words, ar20_write_bind(&program, &channel, words, memory));
    check(ar20_write_upload(&program, buffers, &state, words, memory), name);
    print(name, "upload", words, program.upload_words);

    free(memory);
    free(words);
    free(buffers);
}

int main(int argc, char **argv)
{
    static unsigned char bytes[1 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: game shaders.ar20a\n");
        return 2;
    }
    struct ar20_buffer archive = { bytes, fread(bytes, 1, sizeof bytes, file) };
    fclose(file);

    draw(archive, "mesh-day-fog", hill_uniforms, COUNT(hill_uniforms));
    draw(archive, "sprite-added", spark_uniforms, COUNT(spark_uniforms));
    return 0;
}
