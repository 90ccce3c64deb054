# libFuzzer targets; fuzz/run builds and runs them.
foreach(target h5quill_core h5quill_toolkit h5quill_commands)
  target_compile_definitions(${target} PRIVATE FUZZING_BUILD_UNSAFE_FOR_PRODUCTION)
endforeach()

foreach(name commands ddl filters matlab)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE h5quill_commands)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_commands PRIVATE LINKER:--wrap=h5q_open,--wrap=h5q_scan,--wrap=h5q_scan_selection,--wrap=write)
target_link_options(fuzz_ddl PRIVATE LINKER:--wrap=h5q_add_object,--wrap=h5q_add_attribute,--wrap=fsync)
