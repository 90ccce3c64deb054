/* Fuzz the parsers of MATLAB's objects. Each input is taken for a directory, and then for an array of
 * strings. */
#include "toolkit/decode/matlab/metadata.h"

#include <stdlib.h>

static void try_directory(const uint8_t *bytes, size_t size) {
    h5q_error err;
    h5q_arena arena = {.budget = 1 << 24};
    matlab_directory directory = {0};
    bool is_parsed = h5q_matlab_parse_directory((h5q_span){bytes, size}, &arena, &directory, h5q_clear(&err));
    for (uint32_t id = 1; is_parsed && id < directory.instance_count; id++) {
        const uint32_t handle[] = {MATLAB_HANDLE_MARK, 2, 1, 1, id, directory.instances[id].class_id};
        const matlab_instance *instance = h5q_matlab_resolve_handle(&directory, handle, 6);
        if (!instance) abort();
        uint64_t cell;
        h5q_matlab_find_property(&directory, instance, instance->class_name, &cell);
        h5q_matlab_find_property(&directory, instance, "data", &cell);
    }
    h5q_arena_free(&arena);
}

static void try_strings(const uint8_t *bytes, size_t size) {
    h5q_error err;
    size_t count = size / sizeof(uint64_t);
    uint64_t *words = h5q_alloc(count * sizeof *words, h5q_clear(&err));
    if (!words) return;
    memcpy(words, bytes, count * sizeof *words);
    matlab_strings strings;
    if (h5q_matlab_parse_strings(words, count, &strings, &err)) {
        uint64_t room = (uint64_t)(words + count - strings.text) * sizeof *words / sizeof(uint16_t);
        for (uint64_t i = 0; i < strings.count; i++) {
            if (strings.lengths[i] == MATLAB_MISSING_STRING) continue;
            if (strings.lengths[i] > room) abort();
            room -= strings.lengths[i];
        }
    }
    free(words);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_directory(bytes, size);
    try_strings(bytes, size);
    return 0;
}
