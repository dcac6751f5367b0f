/* find ARCHIVE NAME...: prints what each name finds. Then searches the archive cut at each length, and with each bit
 * flipped, in memory of exactly that size, so that the sanitizer sees any step outside it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ar20_runtime.h"

static void search_copy(const unsigned char *bytes, size_t size, char **names)
{
    unsigned char *copy = memcpy(malloc(size), bytes, size);
    for (; *names; names++) {
        struct ar20_buffer found;
        if (ar20_find(&found, copy, size, *names) == AR20_OK) {
            size_t offset = (size_t)((const unsigned char *)found.data - copy);
            if (offset > size || found.size > size - offset)
                abort();
        } else if (found.data || found.size) {
            abort();
        }
    }
    free(copy);
}

int main(int argc, char **argv)
{
    static unsigned char bytes[4096];
    FILE *file = fopen(argv[1], "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    for (int i = 2; i < argc; i++) {
        struct ar20_buffer found;
        enum ar20_status status = ar20_find(&found, bytes, size, argv[i]);
        if (status == AR20_OK)
            printf("%.*s\n", (int)found.size, (const char *)found.data);
        else
            printf("%s\n", ar20_status_text(status));
    }
    for (size_t length = 1; length < size; length++)
        search_copy(bytes, length, argv + 2);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        bytes[bit / 8] ^= 1u << bit % 8;
        search_copy(bytes, size, argv + 2);
        bytes[bit / 8] ^= 1u << bit % 8;
    }
    return 0;
}
