# cmake -B build [-DAR20C=path/to/ar20c] && cmake --build build && build/game build/shaders.ar20a
cmake_minimum_required(VERSION 3.20)
project(game C)

find_program(AR20C ar20c REQUIRED)
set(RUNTIME "${CMAKE_CURRENT_SOURCE_DIR}/../../runtime" CACHE PATH "The folder of ar20_runtime.c")

add_custom_command(
  OUTPUT shaders.ar20a uniforms.h
  COMMAND "${AR20C}" build "${CMAKE_CURRENT_SOURCE_DIR}/ar20c.toml" --out "${CMAKE_CURRENT_BINARY_DIR}"
          --verbose --depfile shaders.d --depfile-target shaders.ar20a
  DEPENDS ar20c.toml "${AR20C}"
  DEPFILE shaders.d
  VERBATIM)

add_executable(game main.c "${RUNTIME}/ar20_runtime.c" uniforms.h)
target_include_directories(game PRIVATE "${RUNTIME}" "${CMAKE_CURRENT_BINARY_DIR}")
