/* The C interface of ar20c. tools/build-header generates this file from src/capi. */

#ifndef AR20C_H
#define AR20C_H

#include <stddef.h>
#include <stdint.h>

/**
 * The `language` of GLSL ES 1.00.
 */
#define CGDRV_GLSL_ES 1

/**
 * The `stage` of a vertex shader.
 */
#define CGDRV_VERTEX 1

/**
 * The `stage` of a fragment shader.
 */
#define CGDRV_FRAGMENT 2

/**
 * Status: done, perhaps with warnings.
 */
#define AR20C_OK 0

/**
 * Status: the input was refused.
 */
#define AR20C_REFUSED 1

/**
 * Status: a fault of the compiler itself.
 */
#define AR20C_INTERNAL_ERROR 70

/**
 * Output: the program container.
 */
#define AR20C_CONTAINER 0

/**
 * Output: the vertex instructions.
 */
#define AR20C_VERTEX_CODE 1

/**
 * Output: the fragment program as AR20-BIN, one block for each pass.
 */
#define AR20C_FRAGMENT_CODE 2

/**
 * Output: the link instructions.
 */
#define AR20C_LINK_CODE 3

/**
 * Output: what `ar20c reflect --json` prints.
 */
#define AR20C_REFLECTION_JSON 4

/**
 * Output: the errors and warnings, one JSON object a line. A refusal has this output too.
 */
#define AR20C_DIAGNOSTICS_JSON 5

/**
 * The options of a compile. Several threads may compile with one at once, as long as none changes it.
 */
typedef struct ar20c_options ar20c_options;

/**
 * A program, or why there is none. It never changes, so threads may share it. All pointers into it last until
 * `ar20c_result_free`.
 */
typedef struct ar20c_result ar20c_result;

/**
 * The results of the last compile, which last until the next, `CgDrv_CleanUp` or `CgDrv_Delete`.
 * On a 32-bit target the layout is that of the vendor's library.
 */
typedef struct CgDrv {
  /**
   * Always 0.
   */
  uint32_t unknown0;
  /**
   * The first error, or null.
   */
  const char *error;
  /**
   * The other errors and warnings, then "N lines, M errors.".
   */
  const char *log;
  /**
   * The bytes of `stream`.
   */
  uint32_t stream_size;
  /**
   * The `.stream`, or null.
   */
  void *stream;
  /**
   * Always 0.
   */
  uint32_t unknown20;
  /**
   * The `.cgbin`, or null.
   */
  void *binary;
  /**
   * The bytes of `binary`.
   */
  uint32_t binary_size;
  /**
   * Not used.
   */
  uint32_t reserved[12];
} CgDrv;

/**
 * The bytes of one input.
 */
typedef struct ar20c_input {
  /**
   * What diagnostics call it; may be null.
   */
  const char *name;
  /**
   * Its bytes, at any alignment.
   */
  const void *data;
  /**
   * Their number.
   */
  size_t size;
} ar20c_input;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's release, such as "0.1.0".
 */
const char *ar20c_version(void);

/**
 * A context, for one thread at a time. Release it with `CgDrv_Delete`.
 */
struct CgDrv *CgDrv_Create(void);

/**
 * Compiles one stage from GLSL or SPIR-V, and applies its pragmas. Returns 0, or 1 if there was an error.
 *
 * `arguments` is null, or strings up to a null one, in which "-po" comes before each option of the vendor's driver,
 * such as "-depthmask,false". An option that cannot be honoured is an error. `unused` is ignored.
 *
 * # Safety
 * `context` came from `CgDrv_Create`, `source` points to `length` bytes, and `arguments` is as above.
 */
int CgDrv_Compile(struct CgDrv *context,
                  int language,
                  int stage,
                  const char *source,
                  size_t length,
                  const char *const *arguments,
                  const void *unused);

/**
 * Releases the results of the last compile. The context can compile again.
 *
 * # Safety
 * `context` came from `CgDrv_Create`.
 */
void CgDrv_CleanUp(struct CgDrv *context);

/**
 * Releases a context and its results.
 *
 * # Safety
 * `context` came from `CgDrv_Create`, and is not used again.
 */
void CgDrv_Delete(struct CgDrv *context);

/**
 * Options with the defaults of `ar20c compile`. Release them with `ar20c_options_free`.
 */
struct ar20c_options *ar20c_options_new(void);

/**
 * Sets an option, and returns 0; or returns 1, and `ar20c_options_error` tells why.
 *
 * The names are those of the command line, without the dashes, and take the same values. One that may be repeated
 * adds to earlier values. A switch takes "true" or "false": "verify", "whole-uniforms", "cross-stage", "spill",
 * "warnings-are-errors". "opt-level" takes "0", "1" or "2".
 *
 * # Safety
 * `options` came from `ar20c_options_new`. `name` and `value` are strings.
 */
int ar20c_options_set(struct ar20c_options *options, const char *name, const char *value);

/**
 * Why the last `ar20c_options_set` failed, or "". The text lasts until the next.
 *
 * # Safety
 * `options` came from `ar20c_options_new`.
 */
const char *ar20c_options_error(const struct ar20c_options *options);

/**
 * Releases options.
 *
 * # Safety
 * `options` came from `ar20c_options_new`, and is not used again.
 */
void ar20c_options_free(struct ar20c_options *options);

/**
 * Compiles the SPIR-V of a vertex shader, a fragment shader, or both, which it links. `options` may be null.
 *
 * The result is never null; release it with `ar20c_result_free`.
 *
 * # Safety
 * `inputs` points to `count` inputs.
 */
struct ar20c_result *ar20c_compile(const struct ar20c_input *inputs, size_t count, const struct ar20c_options *options);

/**
 * As `ar20c_compile`, from GLSL, whose pragmas are applied. One source may be null. Only versions after ES 3.00 need
 * a `glslangValidator` on the search path.
 *
 * # Safety
 * `vertex` and `fragment` are strings.
 */
struct ar20c_result *ar20c_compile_glsl(const char *vertex, const char *fragment, const struct ar20c_options *options);

/**
 * Opens a container. Given two, each of a stage that was compiled alone, it links them.
 *
 * # Safety
 * `inputs` points to `count` inputs.
 */
struct ar20c_result *ar20c_link(const struct ar20c_input *inputs, size_t count, const struct ar20c_options *options);

/**
 * `AR20C_OK`, `AR20C_REFUSED` or `AR20C_INTERNAL_ERROR`.
 *
 * # Safety
 * `result` came from this library.
 */
int ar20c_result_status(const struct ar20c_result *result);

/**
 * The errors and warnings as text, or "".
 *
 * # Safety
 * `result` came from this library.
 */
const char *ar20c_result_log(const struct ar20c_result *result);

/**
 * One of the outputs, such as `AR20C_CONTAINER`, or null if the result lacks it.
 *
 * Unless `size` is null, it gets the number of bytes. A zero byte follows them, so the JSON is a string too.
 *
 * # Safety
 * `result` came from this library.
 */
const void *ar20c_result_output(const struct ar20c_result *result, int kind, size_t *size);

/**
 * Releases a result.
 *
 * # Safety
 * `result` came from this library, and is not used again.
 */
void ar20c_result_free(struct ar20c_result *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* AR20C_H */
