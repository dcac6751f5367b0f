/* Compiles shaders through libcgdrv.so as a GL driver would, and prints the bytes that it gets in hexadecimal.
 *
 *   cgdrv_client SHADER...
 *
 * A shader is GLSL or SPIR-V, and is a vertex shader if its file name has "vert" in it. */
#include <stdio.h>
#include <string.h>

#include "ar20c.h"

static char source[1 << 22];

static void print(const char *path, const char *kind, const unsigned char *bytes, uint32_t size)
{
    printf("%s %s ", path, kind);
    while (size--)
        printf("%02x", *bytes++);
    putchar('\n');
}

int main(int argc, char **argv)
{
    static const char *const vertex[] = {"-po", "useAttributeDefaults", NULL};
    static const char *const fragment[] = {"-po", "enableRotations", "-po", "enableTramConstants", NULL};
    struct CgDrv *context = CgDrv_Create();
    for (int i = 1; i < argc; i++) {
        const char *slash = strrchr(argv[i], '/');
        int is_vertex = strstr(slash ? slash : argv[i], "vert") != NULL;
        FILE *file = fopen(argv[i], "rb");
        if (!file) {
            perror(argv[i]);
            return 1;
        }
        size_t length = fread(source, 1, sizeof source, file);
        fclose(file);
        if (CgDrv_Compile(context, CGDRV_GLSL_ES, is_vertex ? CGDRV_VERTEX : CGDRV_FRAGMENT, source, length,
                          is_vertex ? vertex : fragment, NULL)) {
            print(argv[i], "error", (const unsigned char *)context->error, (uint32_t)strlen(context->error));
        } else {
            print(argv[i], "stream", context->stream, context->stream_size);
            print(argv[i], "cgbin", context->binary, context->binary_size);
        }
    }
    CgDrv_Delete(context);
    return 0;
}
