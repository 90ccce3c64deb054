# The layers between the library and its front ends: what stored values mean (src/convention), and their
# forms in NumPy and Arrow (src/interop). The program and the Python extension both link them.
file(GLOB_RECURSE client_sources CONFIGURE_DEPENDS src/convention/*.c src/interop/*.c)
add_library(h5quill_clients STATIC ${client_sources})
set_target_properties(h5quill_clients PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(h5quill_clients PUBLIC src)
target_link_libraries(h5quill_clients PUBLIC h5quill_static Threads::Threads m)
