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
