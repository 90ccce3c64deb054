# A project that builds h5quill from its repository as part of its own build.
cmake_minimum_required(VERSION 3.18)
project(fetches_h5quill C)

include(FetchContent)
FetchContent_Declare(h5quill GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
FetchContent_MakeAvailable(h5quill)

add_executable(read_values ${h5quill_SOURCE_DIR}/examples/read_values.c)
target_link_libraries(read_values PRIVATE h5quill::h5quill)
