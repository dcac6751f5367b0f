/* Each field of a texture's descriptor, at the bits where drivers are known to put it. */
#include <stdio.h>

#include "ar20_textures.h"

static const struct ar20_image SQUARE = {AR20_FORMAT_RGBA8, AR20_TILED, 8, 8, 1, 1};
static const struct ar20_filtering BILINEAR = {1, 1, AR20_NO_MIPMAPS, AR20_REPEAT, AR20_REPEAT, AR20_REPEAT, 0, 0, 0};

static int failures;

/* Makes the change to a bilinear square, and expects these words; all 0 for a refusal. */
#define EXPECT(change, first, second, third)                                                         \
    do {                                                                                             \
        struct ar20_sampler unit = {0};                                                              \
        struct ar20_image image = SQUARE;                                                            \
        struct ar20_filtering sampler = BILINEAR;                                                    \
        uint32_t words[3] = {0, 0, 0};                                                               \
        change;                                                                                      \
        if (ar20_describe_texture(&unit, &image, &sampler, words) != (first != 0) ||                 \
            words[0] != first || words[1] != second || words[2] != third) {                          \
            printf("line %d: %08x %08x %08x\n", __LINE__, words[0], words[1], words[2]);             \
            failures++;                                                                              \
        }                                                                                            \
    } while (0)

/* Expects this place for a level of a texture with this many; all 0 for a refusal. */
#define PLACE(layout, width, height, levels, bytes, level, start, row, count)                        \
    do {                                                                                             \
        const struct ar20_image image = {AR20_FORMAT_RGBA8, layout, width, height, 1, levels};       \
        struct ar20_level place = {0, 0, 0};                                                         \
        if (ar20_place_level(&image, bytes, level, &place) != (start + row != 0) ||                  \
            place.offset != start || place.pitch != row || place.rows != count) {                    \
            printf("line %d: %u %u %u\n", __LINE__, place.offset, place.pitch, place.rows);          \
            failures++;                                                                              \
        }                                                                                            \
    } while (0)

#define CLAMPED sampler.wrap_s = sampler.wrap_t = AR20_CLAMP
#define TRILINEAR image.levels = 4; sampler.mipmaps = AR20_BLEND_LEVELS

int main(void)
{
    struct ar20_sampler_state state;
    const struct ar20_image chain = {AR20_FORMAT_RGBA8, AR20_TILED, 8, 8, 1, 4};
    const struct ar20_filtering mirrored = {0, 1, AR20_BLEND_LEVELS, AR20_CLAMP, AR20_CLAMP, AR20_MIRROR, 0, 0, 0};

    /* What NVIDIA's driver submits for a 2D texture and for a cube map. */
    EXPECT((void)0, 0x30000d50, 0x33000180, 0);
    EXPECT(unit.kind = AR20_TEXTURE_CUBE; image.layers = 6, 0x30000dd3, 0x33000185, 0);

    EXPECT(sampler.wrap_t = AR20_CLAMP, 0x30000d51, 0x33000180, 0);
    EXPECT(sampler.wrap_s = AR20_CLAMP; sampler.wrap_t = AR20_MIRROR, 0x30000d56, 0x33000180, 0);
    EXPECT(sampler.wrap_s = AR20_MIRROR, 0x30000d58, 0x33000180, 0);
    EXPECT(image.layout = AR20_LINEAR, 0x30000d00, 0x33000180, 0);
    EXPECT(image.layout = AR20_COMPRESSED; image.format = 0x1a, 0x30001a10, 0x33000180, 0);
    EXPECT(sampler.anisotropy = 4, 0x3000cd50, 0x33000180, 0);
    EXPECT(sampler.bias = -16, 0x37c00d50, 0x33000180, 0);
    EXPECT(TRILINEAR, 0x78000d50, 0x33003000, 0);
    EXPECT(sampler.minifies_linearly = 0, 0x20000d50, 0x33000100, 0);
    EXPECT(image.levels = 4, 0x30000d50, 0x33000100, 0);
    EXPECT(image.width = 256; image.height = 2, 0x30000d50, 0x81000180, 0);
    EXPECT(unit.kind = AR20_TEXTURE_2D_ARRAY; image.layers = 64, 0x30000d50, 0x330001bf, 0);
    EXPECT(CLAMPED; image.width = 13; image.height = 7, 0x30000d53, 0x00d007c0, 0x01430001);
    EXPECT(CLAMPED; TRILINEAR; image.width = 13; image.height = 7, 0x78000d53, 0x00d007c0, 0x00430030);
    EXPECT(TRILINEAR; sampler.least_level = 24, 0x78000d50, 0x33183000, 0);
    EXPECT(TRILINEAR; sampler.least_level = 999, 0x78000d50, 0x33303000, 0);
    EXPECT(CLAMPED; TRILINEAR; image.width = 13; sampler.least_level = 24, 0x78000d53, 0x00d008c0, 0x00431830);
    EXPECT(sampler.least_level = 24, 0x30000d50, 0x33000180, 0);

    /* Powers of two: rows are multiples of 16 bytes, and levels follow each other. */
    PLACE(AR20_LINEAR, 8, 8, 4, 4, 0, 0, 32, 8);
    PLACE(AR20_LINEAR, 8, 8, 4, 4, 1, 256, 16, 4);
    PLACE(AR20_LINEAR, 8, 8, 4, 4, 3, 352, 16, 1);
    PLACE(AR20_LINEAR, 8, 8, 4, 4, 4, 1024, 0, 0);
    PLACE(AR20_LINEAR, 8, 2, 4, 1, 2, 48, 16, 1);
    /* Other sizes: 64 bytes in level 0, and the room of the next power of two. */
    PLACE(AR20_LINEAR, 5, 3, 1, 4, 0, 0, 64, 3);
    PLACE(AR20_LINEAR, 17, 9, 1, 4, 1, 2048, 0, 0);
    PLACE(AR20_LINEAR, 20, 7, 3, 4, 0, 0, 128, 7);
    PLACE(AR20_LINEAR, 20, 7, 3, 4, 1, 1024, 48, 3);
    PLACE(AR20_LINEAR, 20, 7, 3, 4, 2, 1280, 32, 1);
    /* A compressed row is a row of blocks. */
    PLACE(AR20_COMPRESSED, 32, 16, 6, 8, 0, 0, 64, 4);
    PLACE(AR20_COMPRESSED, 32, 16, 6, 8, 4, 352, 16, 1);
    PLACE(AR20_LINEAR, 3, 3, 2, 4, 0, 0, 0, 0);
    PLACE(AR20_LINEAR, 8, 8, 4, 4, 5, 0, 0, 0);
    PLACE(AR20_TILED, 8, 8, 4, 4, 0, 0, 0, 0);

    /* What a program asks comes before what the sampler says. */
    EXPECT(TRILINEAR; sampler.anisotropy = 4; unit.flags = AR20_UNFILTERED, 0x00000d50, 0x33003000, 0);
    EXPECT(image.levels = 4; sampler.bias = 8; sampler.least_level = 8; unit.flags = AR20_UNFILTERED | AR20_ALL_LEVELS, 0x00000d50, 0x33003000, 0);
    EXPECT(unit.texels = AR20_DEPTH16; unit.flags = AR20_UNFILTERED; image.format = AR20_FORMAT_DEPTH, 0x00000450, 0x33000180, 0);
    EXPECT(unit.kind = AR20_TEXTURE_2D_ARRAY; unit.flags = AR20_FACES; image.layers = 12, 0x30000d53, 0x3300018b, 0);
    EXPECT(unit.texels = AR20_HALF_FLOAT; image.format = AR20_FORMAT_RGBA16F, 0x30001250, 0x33000180, 0);

    EXPECT(image.format = AR20_FORMAT_RGBA16F, 0, 0, 0);
    EXPECT(image.format = AR20_FORMAT_DEPTH, 0, 0, 0);
    EXPECT(unit.texels = AR20_HALF_FLOAT_PACKED, 0, 0, 0);
    EXPECT(image.width = 13, 0, 0, 0);
    EXPECT(image.width = 0, 0, 0, 0);
    EXPECT(image.layers = 2, 0, 0, 0);
    EXPECT(unit.kind = AR20_TEXTURE_2D_ARRAY; image.layers = 65, 0, 0, 0);

    ar20_describe_sampler(&chain, &mirrored, &state);
    printf("%d %d %d %d %d %d; %u %u %u\n", state.levels, state.last_level, state.blends_levels, state.magnifies_linearly,
           state.minifies_linearly, state.wrap_r, ar20_surface_of(0), ar20_surface_of(1), ar20_surface_of(7));
    return failures != 0;
}
