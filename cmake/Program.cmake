# The h5quill program. All but main() is a library of its own, so that tests and fuzzers can call it.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS src/cli/*.c)
list(FILTER program_sources EXCLUDE REGEX "/src/cli/main\\.c$")
add_library(h5quill_commands STATIC ${program_sources})
target_include_directories(h5quill_commands PUBLIC src)
target_link_libraries(h5quill_commands PUBLIC h5quill_static Threads::Threads m)

add_executable(h5quill src/cli/main.c)
target_link_libraries(h5quill PRIVATE h5quill_commands)
include(cmake/Png.cmake)

# Under the name of an HDF5 tool, the program behaves as that tool. The links have a folder of their own, so that they shadow
# the real tools only for those who ask.
file(GLOB tool_names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src/cli/tools src/cli/tools/h5*)
list(APPEND tool_names h5dump)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
foreach(name IN LISTS tool_names)
  file(CREATE_LINK ../h5quill ${PROJECT_BINARY_DIR}/libexec/${name} SYMBOLIC)
endforeach()

if(is_top_level)
  foreach(name read edit)
    add_executable(bench_${name} bench/${name}.c)
    target_link_libraries(bench_${name} PRIVATE h5quill_static m)
  endforeach()
endif()
