# The language, warnings and sanitizers of every target.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# On macOS, _XOPEN_SOURCE alone would hide the number of processors.
add_compile_definitions(_XOPEN_SOURCE=700 _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wformat=2 -Wundef -Wvla -Wwrite-strings)
# Exact float text and scale-offset decoding rely on each operation rounding by itself.
add_compile_options(-ffp-contract=off)

# tools/build-profiled sets this, first to `generate` and then to `use`. Only gcc's profiles are known.
set(H5QUILL_PROFILE "" CACHE STRING "The pass of a profile-guided build")
if(H5QUILL_PROFILE STREQUAL "generate" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
elseif(H5QUILL_PROFILE STREQUAL "use" AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Code that the training never ran is optimised as usual, and not for size.
  add_compile_options(-fprofile-use -fprofile-correction -fprofile-partial-training -Wno-missing-profile
                      -Wno-error=coverage-mismatch)
  # gcc would clear and copy each struct with a string instruction, which is slow to start.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(strategy vector_loop:256:noalign,libcall:-1:noalign)
    add_compile_options(-mmemset-strategy=${strategy} -mmemcpy-strategy=${strategy})
  endif()
  # With a profile, gcc makes the breaking of lines slower.
  set_property(SOURCE src/cli/ddl/data/lines.c APPEND PROPERTY COMPILE_OPTIONS -fno-profile-use)
  # These have a loop for each type of number. Those that the training misses would be compiled for size.
  # -fno-profile-use would stop gcc from vectorising any of them.
  set_property(SOURCE src/core/type/native_cast.c src/core/type/fast_conversion.c src/core/filter/scale_offset.c
               APPEND PROPERTY COMPILE_OPTIONS -fno-branch-probabilities)
endif()

# Assertions guard our own invariants, so every build that is tested keeps them.
if(H5QUILL_TESTS OR H5QUILL_SANITIZE)
  add_compile_options(-UNDEBUG)
endif()
if(H5QUILL_WERROR)
  add_compile_options(-Werror)
endif()
if(H5QUILL_SANITIZE)
  add_compile_options(-fsanitize=${H5QUILL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${H5QUILL_SANITIZE})
endif()
