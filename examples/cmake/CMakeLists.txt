# Compiles GLSL for AR20 as part of a CMake build, and builds a program into an executable.
#
#   cmake -S examples/cmake -B build -DAR20C=/path/to/ar20c && cmake --build build && build/show
cmake_minimum_required(VERSION 3.18)
project(ar20c_example C)

find_program(AR20C ar20c REQUIRED)

# ar20c_program(NAME VERTEX FRAGMENT [OPTION...]) makes NAME.ar20, and NAME.h for a driver in C.
# Add any files that the shaders include to the first DEPENDS.
function(ar20c_program name vertex fragment)
  get_filename_component(vertex "${vertex}" ABSOLUTE)
  get_filename_component(fragment "${fragment}" ABSOLUTE)
  set(modules "${name}/vert.spv" "${name}/frag.spv")
  add_custom_command(
    OUTPUT ${modules}
    COMMAND "${AR20C}" glsl "${vertex}" "${fragment}" --out "${name}"
    DEPENDS "${vertex}" "${fragment}" "${AR20C}"
    VERBATIM)
  add_custom_command(
    OUTPUT "${name}.ar20" "${name}.h"
    COMMAND "${AR20C}" compile ${modules} ${ARGN} -o "${name}.ar20"
    COMMAND "${AR20C}" compile ${modules} ${ARGN} --emit c --symbol "${name}" -o "${name}.h"
    DEPENDS ${modules}
    VERBATIM)
endfunction()

ar20c_program(glow glow.vert glow.frag --blend GL_FUNC_ADD,GL_ONE,GL_ONE)

add_executable(show show.c "${CMAKE_CURRENT_BINARY_DIR}/glow.h")
target_include_directories(show PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
