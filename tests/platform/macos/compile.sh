#!/bin/bash
# Compile every C source of the library and the program against Apple's headers, which Zig carries.
# Nothing is linked or run, and the optional codecs are left out.
set -euo pipefail
cd "$(dirname "$0")/../../.."
H5REF_ZIG=${H5REF_ZIG:-$HOME/h5ref-zig}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$(pkg-config --variable=includedir libdeflate)/libdeflate.h" "$work"
apple=$(echo "$H5REF_ZIG"/lib/zig/libc/include/any-macos-any)
read -ra definitions <<<"$(sed -n 's/^add_compile_definitions(\(.*\))$/\1/p' cmake/Compiler.cmake)"

find src -name '*.c' | xargs -n 32 -P "$(nproc)" clang -fsyntax-only --target=arm64-apple-macos13 -std=c11 \
    -Wall -Wextra -Wconversion -Werror -nostdlibinc -isystem "$apple" -isystem "$work" -Isrc -Iinclude \
    "${definitions[@]/#/-D}"
echo "$(find src -name '*.c' | wc -l) sources compile for macOS"
