#include "cli/text/memory.h"

#include "core/base/checked.h"

#include <stdio.h>
#include <stdlib.h>

void out_of_memory(void) {
    fputs("h5quill: out of memory\n", stderr);
    _Exit(1);
}

/* This is no part of main(), as tests and fuzzers call the commands without it. */
__attribute__((constructor)) static void end_when_text_fails(void) {
    h5q_on_text_failure = out_of_memory;
}

void *must_allocate(size_t count, size_t size) {
    void *memory = h5q_mul(count, size) <= PTRDIFF_MAX ? calloc(h5q_max(count * size, 1), 1) : NULL;
    if (!memory) out_of_memory();
    return memory;
}

void *must_reallocate(void *memory, size_t count, size_t size) {
    memory = h5q_mul(count, size) <= PTRDIFF_MAX ? realloc(memory, h5q_max(count * size, 1)) : NULL;
    if (!memory) out_of_memory();
    return memory;
}

h5q_compiled_type *must_compile(const h5q_type *type) {
    h5q_error error;
    h5q_compiled_type *compiled = h5q_compile_type(type, h5q_clear(&error));
    if (!compiled) out_of_memory();
    return compiled;
}

const h5q_path_index *paths_in_order(h5q_file *file, h5q_order order, bool descending) {
    h5q_error error;
    const h5q_path_index *paths = h5q_index_paths(file, order, descending, h5q_clear(&error));
    if (!paths) out_of_memory();
    return paths;
}

const h5q_path_index *paths_by_name(h5q_file *file) {
    return paths_in_order(file, H5Q_BY_NAME, false);
}
