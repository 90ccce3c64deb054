# The test stands between the library and the system, to count blocks, and to refuse blocks and reads.
add_executable(test_damage test_damage.c explore.c)
target_include_directories(test_damage PRIVATE ..)
target_link_libraries(test_damage PRIVATE test_helpers)
target_link_options(test_damage PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=pread64)

foreach(name truncation changed_bytes failed_allocations failed_reads failed_allocations_on_threads
             failed_reads_on_threads)
  add_test(NAME damage/${name} COMMAND test_damage ${name})
  set_tests_properties(damage/${name} PROPERTIES TIMEOUT 600)
endforeach()
