/* Makes one upload of the program in a generated header, for valgrind to count the instructions of. */
#include "ar20_runtime.h"
#include "shader.h"

static uint32_t words[2048], memory[2048];
static float uniforms[4096];

int main(void)
{
    struct ar20_buffer buffer = {uniforms, sizeof uniforms};
    struct ar20_draw_state state;
    ar20_init_draw_state(&state);
    return ar20_shader.program.buffer_count != 1 || ar20_write_upload(&ar20_shader.program, &buffer, &state, words, memory);
}
