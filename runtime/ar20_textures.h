/* Descriptors of texture units and colour surfaces, written to match what a program was compiled for.
 *
 * It is optional, and needs nothing but the types of ar20_runtime.h. */
#ifndef AR20_TEXTURES_H
#define AR20_TEXTURES_H

#include "ar20_runtime.h"

/* The hardware's codes of the formats that bear on the code. */
#define AR20_FORMAT_LA8 0x04u
#define AR20_FORMAT_DEPTH 0x0bu
#define AR20_FORMAT_RGBA8 0x0du
#define AR20_FORMAT_A16F 0x0fu
#define AR20_FORMAT_LA16F 0x11u
#define AR20_FORMAT_RGBA16F 0x12u
#define AR20_FORMAT_PACKED_FLOAT 0x13u

enum ar20_layout { AR20_LINEAR = 0, AR20_COMPRESSED = 1, AR20_TILED = 5 };
enum ar20_wrap { AR20_CLAMP, AR20_REPEAT, AR20_MIRROR };
enum ar20_mipmaps { AR20_NO_MIPMAPS, AR20_NEAREST_LEVEL, AR20_BLEND_LEVELS };

/* A texture in memory. A cube map has 6 layers, and a 2D texture 1. */
struct ar20_image {
    uint32_t format; /* the hardware's code */
    enum ar20_layout layout;
    uint32_t width, height, layers, levels;
};

/* The application's sampler. All zero takes the nearest texel of the largest level, and clamps. */
struct ar20_filtering {
    uint32_t magnifies_linearly, minifies_linearly;
    enum ar20_mipmaps mipmaps;
    enum ar20_wrap wrap_s, wrap_t, wrap_r;
    uint32_t anisotropy; /* up to 15; 0 and 1 mean none */
    int32_t bias;        /* in sixteenths of a level, from -256 to 255 */
    uint32_t least_level; /* in sixteenths; no larger image is read */
};

/* Whether memory of this format is what the code expects. */
static inline int ar20_format_suits(enum ar20_texels texels, uint32_t format)
{
    switch (texels) {
    case AR20_HALF_FLOAT: return format == AR20_FORMAT_RGBA16F;
    case AR20_HALF_FLOAT_PACKED: return format == AR20_FORMAT_PACKED_FLOAT;
    case AR20_HALF_FLOAT_LUMINANCE_ALPHA: return format >= AR20_FORMAT_A16F && format <= AR20_FORMAT_LA16F;
    case AR20_DEPTH16: return format == AR20_FORMAT_DEPTH || format == AR20_FORMAT_LA8;
    default:
        /* A texture in either format of depth reads as 0. */
        return format < 0x40u && format != AR20_FORMAT_DEPTH && format != AR20_FORMAT_DEPTH + 1 &&
               (format < AR20_FORMAT_A16F || format > AR20_FORMAT_PACKED_FLOAT);
    }
}

static inline uint32_t ar20_log2_up(uint32_t side)
{
    uint32_t bits = 0;
    while (bits < 31 && 1u << bits < side)
        bits++;
    return bits;
}

/* Writes the words for the registers 0x720 + 2 * unit, the one after it, and 0x750 + unit. Returns 0, and writes
 * nothing, if the image does not suit the program or the unit cannot do what is asked: a side that is no power of
 * two can only clamp. */
static inline int ar20_describe_texture(const struct ar20_sampler *unit, const struct ar20_image *image,
                                        const struct ar20_filtering *sampler, uint32_t words[3])
{
    const uint32_t filters = !(unit->flags & AR20_UNFILTERED), is_cube = unit->kind == AR20_TEXTURE_CUBE;
    const uint32_t clamps = is_cube || unit->flags & AR20_FACES;
    const enum ar20_wrap s = clamps ? AR20_CLAMP : sampler->wrap_s, t = clamps ? AR20_CLAMP : sampler->wrap_t;
    const uint32_t magnifies = filters && sampler->magnifies_linearly, minifies = filters && sampler->minifies_linearly;
    const uint32_t log_width = ar20_log2_up(image->width), log_height = ar20_log2_up(image->height);
    const uint32_t is_odd = image->width != 1u << log_width || image->height != 1u << log_height;
    const uint32_t names_levels = unit->flags & AR20_ALL_LEVELS;
    const uint32_t has_levels = image->levels > 1 && (sampler->mipmaps != AR20_NO_MIPMAPS || names_levels);
    /* In sixteenths. With 0 the unit would never minify. */
    const uint32_t last_level = has_levels ? 16 * (image->levels - 1) : 1;
    const uint32_t asked_level = has_levels && !names_levels ? sampler->least_level : 0;
    const uint32_t levels = last_level | (asked_level < last_level ? asked_level : last_level) << 8;
    /* This packs the layers with no room for smaller levels, but it also keeps the unit from minifying. */
    const uint32_t base_only = image->levels == 1 && (image->layers > 1 || magnifies == minifies);
    const uint32_t layers = is_cube ? 6 : unit->kind == AR20_TEXTURE_2D ? 1 : image->layers;

    if (!ar20_format_suits(unit->texels, image->format) || image->width - 1 > 4094 || image->height - 1 > 4094 ||
        image->levels - 1 > 15 || image->layers != layers || layers - 1 > 63 ||
        (unit->flags & AR20_FACES && layers % 6) || (is_odd && (s != AR20_CLAMP || t != AR20_CLAMP)) ||
        sampler->anisotropy > 15 || sampler->bias < -256 || sampler->bias > 255)
        return 0;

    words[0] = (t == AR20_CLAMP ? 1u : 0) | (s == AR20_CLAMP ? 2u : 0) | (t == AR20_MIRROR ? 4u : 0) |
               (s == AR20_MIRROR ? 8u : 0) | (uint32_t)image->layout << 4 | is_cube << 7 |
               (unit->texels == AR20_DEPTH16 ? AR20_FORMAT_LA8 : image->format) << 8 | minifies << 28 | magnifies << 29;
    if (filters && sampler->anisotropy > 1)
        words[0] |= (sampler->anisotropy - 1) << 14;
    if (!names_levels)
        words[0] |= ((uint32_t)sampler->bias & 0x1ffu) << 18;
    if (filters && has_levels && sampler->mipmaps == AR20_BLEND_LEVELS)
        words[0] |= 1u << 27 | 1u << 30;
    if (is_odd) {
        words[1] = (layers - 1) | 1u << 6 | 1u << 7 | image->height << 8 | image->width << 20;
        words[2] = levels | log_height << 16 | log_width << 20 | base_only << 24;
    } else {
        words[1] = (layers - 1) | base_only << 7 | levels << 8 | log_height << 24 | log_width << 28;
        words[2] = 0;
    }
    return 1;
}

/* Where one level of a layer lies, in bytes from the start of the layer. */
struct ar20_level {
    uint32_t offset, pitch, rows;
};

/* The place of a level in the layouts AR20_LINEAR and AR20_COMPRESSED, which the unit derives from the size alone.
 * `bytes` are those of a texel, or of a compressed block of 4 by 4, and at most 16. The level after the last has no
 * rows, and its offset is that of the next layer. Returns 0, and writes nothing, for a level beyond that, another
 * layout, or an image so narrow that its first level would overlap the second. */
static inline int ar20_place_level(const struct ar20_image *image, uint32_t bytes, uint32_t level,
                                   struct ar20_level *place)
{
    const uint32_t shift = image->layout == AR20_COMPRESSED ? 2 : 0;
    const uint32_t wide = 1u << ar20_log2_up(image->width), high = 1u << ar20_log2_up(image->height);
    const uint32_t is_odd = image->width != wide || image->height != high;
    struct ar20_level found = {0, 0, 0};
    uint32_t index, offset = 0;

    if ((image->layout != AR20_LINEAR && !shift) || image->width - 1 > 4094 || image->height - 1 > 4094 ||
        image->levels - 1 > 15 || level > image->levels || bytes - 1 > 15)
        return 0;
/* A side of this level, in texels or blocks. */
#define AR20_SIDE(side) (((((side) >> index) + !((side) >> index) - 1) >> shift) + 1)
    for (index = 0; index < image->levels; index++) {
        const uint32_t spare = is_odd && index == 0 ? 63 : 15;
        const uint32_t pitch = (AR20_SIDE(image->width) * bytes + spare) & ~spare, rows = AR20_SIDE(image->height);
        /* With mipmaps, a level takes the room that it would have if the sides were powers of two. */
        const uint32_t room = image->levels == 1 ? pitch * rows : ((AR20_SIDE(wide) * bytes + 15) & ~15u) * AR20_SIDE(high);

        if (pitch * rows > room)
            return 0;
        if (index == level) {
            found.offset = offset;
            found.pitch = pitch;
            found.rows = rows;
        }
        offset += room;
    }
#undef AR20_SIDE
    if (level == image->levels)
        found.offset = (offset + 1023) & ~1023u;
    *place = found;
    return 1;
}

/* Fills the buffer of a block AR20_BLOCK_SAMPLER_STATE. */
static inline void ar20_describe_sampler(const struct ar20_image *image, const struct ar20_filtering *sampler,
                                         struct ar20_sampler_state *state)
{
    state->levels = (int32_t)image->levels;
    state->last_level = sampler->mipmaps == AR20_NO_MIPMAPS ? 0 : state->levels - 1;
    state->blends_levels = sampler->mipmaps == AR20_BLEND_LEVELS;
    state->magnifies_linearly = sampler->magnifies_linearly != 0;
    state->minifies_linearly = sampler->minifies_linearly != 0;
    state->wrap_r = (int32_t)sampler->wrap_r;
}

/* The surface of a colour output. Its address is register 0xe00 plus this, and its descriptor 0xe10 plus this. */
static inline uint32_t ar20_surface_of(uint32_t output)
{
    return output == 0 ? 1 : 4 + output;
}

#endif
