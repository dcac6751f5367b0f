/* Uses both C interfaces as their callers would, from several threads.
 *
 *   interfaces VERTEX.spv FRAGMENT.spv
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ar20c.h"

#define THREADS 3
#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static const char VERTEX[] = "attribute vec4 position; varying vec2 uv;\n"
                             "void main() { uv = position.xy; gl_Position = position; }\n";
static const char FRAGMENT[] =
    "#pragma profilepragma blendoperation(gl_FragColor, GL_FUNC_ADD, GL_ONE, GL_ONE, GL_FUNC_ADD, GL_ONE, GL_ONE)\n"
    "uniform sampler2D texture; varying vec2 uv;\n"
    "void main() { gl_FragColor = texture2D(texture, uv); }\n";

static ar20c_input modules[2];
static ar20c_options *options;
static ar20c_result *first;

static ar20c_input load(const char *path) {
    FILE *file = fopen(path, "rb");
    void *data = malloc(1 << 20);
    CHECK(file && data);
    ar20c_input input = {path, data, fread(data, 1, 1 << 20, file)};
    fclose(file);
    return input;
}

static ar20c_input output(const ar20c_result *result, int kind) {
    ar20c_input found = {0};
    found.data = ar20c_result_output(result, kind, &found.size);
    return found;
}

static void *compile_in_thread(void *unused) {
    ar20c_result *result = ar20c_compile(modules, 2, options);
    ar20c_input ours = output(result, AR20C_CONTAINER), theirs = output(first, AR20C_CONTAINER);
    CHECK(ours.size > 0 && ours.size == theirs.size && !memcmp(ours.data, theirs.data, ours.size));
    ar20c_result_free(result);

    struct CgDrv *context = CgDrv_Create();
    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_FRAGMENT, modules[1].data, modules[1].size, 0, 0) == 0);
    CHECK(*(const uint32_t *)context->binary == 0x1b5e);
    CgDrv_Delete(context);
    return unused;
}

static void plain_interface(void) {
    options = ar20c_options_new();
    CHECK(ar20c_options_set(options, "blend", "GL_ONE") == 1 && strstr(ar20c_options_error(options), "blend"));
    CHECK(ar20c_options_set(options, "blend", "GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE") == 0);
    CHECK(ar20c_options_set(options, "verify", "true") == 0 && !*ar20c_options_error(options));

    first = ar20c_compile(modules, 2, options);
    CHECK(ar20c_result_status(first) == AR20C_OK && !*ar20c_result_log(first));
    CHECK(!memcmp(output(first, AR20C_FRAGMENT_CODE).data, "AR20-BIN", 8));
    CHECK(strstr(output(first, AR20C_REFLECTION_JSON).data, "\"reads_destination\": true"));
    CHECK(!output(first, 99).data && !output(first, -1).data);

    /* Verifying changes no byte, and is slow under valgrind. */
    CHECK(ar20c_options_set(options, "verify", "false") == 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, compile_in_thread, NULL));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    ar20c_result_free(first);
    ar20c_options_free(options);
}

static void separate_stages(void) {
    ar20c_result *vertex = ar20c_compile(&modules[0], 1, NULL), *fragment = ar20c_compile_glsl(NULL, FRAGMENT, NULL);
    CHECK(!output(vertex, AR20C_LINK_CODE).data && strstr(ar20c_result_log(fragment), "<fragment>:2:41: warning[W0030]"));
    CHECK(!strstr(ar20c_result_log(fragment), "pragma"));
    ar20c_result *partner = ar20c_compile_glsl(VERTEX, NULL, NULL);
    ar20c_input pair[] = {output(partner, AR20C_CONTAINER), output(fragment, AR20C_CONTAINER)};
    ar20c_result *linked = ar20c_link(pair, 2, NULL);
    CHECK(output(linked, AR20C_LINK_CODE).size == 8);

    pair[0] = output(vertex, AR20C_CONTAINER);
    ar20c_result *unmatched = ar20c_link(pair, 2, NULL);
    CHECK(ar20c_result_status(unmatched) == AR20C_REFUSED && !output(unmatched, AR20C_CONTAINER).data);
    CHECK(strstr(output(unmatched, AR20C_DIAGNOSTICS_JSON).data, "\"code\":\"E0302\""));
    ar20c_result *all[] = {vertex, fragment, partner, linked, unmatched};
    for (int i = 0; i < 5; i++) ar20c_result_free(all[i]);
}

static void vendor_interface(void) {
    struct CgDrv *context = CgDrv_Create();
    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_VERTEX, VERTEX, strlen(VERTEX), 0, 0) == 0);
    CHECK(!context->error && !strcmp(context->log, "2 lines, 0 errors.\n"));
    const uint32_t *binary = context->binary, *stream = context->stream;
    CHECK(binary[0] == 0x1b5d && binary[2] == context->binary_size);

    /* libgrate takes the code, with the two words that upload it, from entry 13 of the section table. */
    uint32_t sum = 0;
    for (uint32_t i = 1; i < context->stream_size / 4; i++) sum += stream[i];
    CHECK(stream[0] == sum && stream[1] == 0x26836d1f && stream[57] == 19 && stream[60] == binary[6] + 8);
    CHECK(stream[stream[58] + 1] == 0x22060000 + binary[6] / 4);
    CHECK(!memcmp(stream + stream[58] + 2, binary + binary[7] / 4, binary[6]));

    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_FRAGMENT, FRAGMENT, sizeof FRAGMENT, 0, 0) == 0);
    binary = context->binary;
    CHECK(binary[binary[5] / 4 + 4] & 2); /* The pragma makes it load the colour surface. */

    /* The driver's state comes as options, and is recorded in entry 8 of the stream. */
    const char *plain = "void main() { gl_FragColor = vec4(0.5); }";
    const char *state[] = {"-po", "enableRotations", "-po", "-blendoperation,COL0,GL_FUNC_ADD,GL_SRC_ALPHA,GL_ONE",
                           "-po", "-colorwritemask,COL0,true,false,true,false", NULL};
    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_FRAGMENT, plain, strlen(plain), state, NULL) == 0);
    binary = context->binary, stream = context->stream;
    CHECK(binary[binary[5] / 4 + 4] & 2 && stream[stream[38]] == 0x51111616);
    const char *refused[][3] = {{"-po", "-nonp2mipmap,GL_FRAGMENT"}, {"-po", "-msaamode,4"}, {"-po"}, {"-O", "3"}};
    for (int i = 0; i < 4; i++) {
        CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_FRAGMENT, plain, strlen(plain), refused[i], NULL) == 1);
        CHECK(strstr(context->error, "cannot honour the option") && !context->stream);
    }

    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_FRAGMENT, "\nvoid main() { x; }", 19, 0, 0) == 1);
    CHECK(strstr(context->error, ":2:15: error") && strstr(context->log, "2 lines, 1 errors.") && !context->binary);
    CHECK(CgDrv_Compile(context, CGDRV_GLSL_ES, CGDRV_VERTEX, modules[1].data, modules[1].size, 0, 0) == 1);
    CgDrv_CleanUp(context);
    CHECK(!context->error && !context->log);
    CgDrv_Delete(context);
}

static void null_pointers(void) {
    ar20c_input empty = {NULL, NULL, 9};
    ar20c_result *all[] = {ar20c_compile(NULL, 2, NULL), ar20c_compile(&empty, 1, NULL),
                           ar20c_compile_glsl(NULL, NULL, NULL), ar20c_link(NULL, 0, NULL), NULL};
    for (int i = 0; i < 5; i++) {
        CHECK(ar20c_result_status(all[i]) == AR20C_REFUSED && !ar20c_result_output(all[i], AR20C_CONTAINER, NULL));
        ar20c_result_free(all[i]);
    }
    CHECK(ar20c_options_set(NULL, NULL, NULL) == 1 && CgDrv_Compile(NULL, 1, 1, NULL, 0, 0, 0) == 1);
    CgDrv_CleanUp(NULL);
    CgDrv_Delete(NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    for (int i = 0; i < 2; i++) modules[i] = load(argv[i + 1]);
    plain_interface();
    separate_stages();
    vendor_interface();
    null_pointers();
    for (int i = 0; i < 2; i++) free((void *)modules[i].data);
    puts(ar20c_version());
    return 0;
}
