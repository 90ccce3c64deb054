#include "core/model/options.h"

#include "core/base/checked.h"
#include "core/base/parallel.h"

#include <string.h>

bool h5q_copy_sized(const void *given, void *full, size_t full_size, h5q_error *err) {
    memset(full, 0, full_size);
    if (!given) return true;
    size_t size;
    memcpy(&size, given, sizeof size);
    if (size < sizeof size)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the struct's `size` is not set");
    for (size_t i = full_size; i < size; i++)
        if (((const char *)given)[i])
            return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "an option needs a newer libh5quill");
    memcpy(full, given, h5q_min(size, full_size));
    return true;
}

bool h5q_complete_options(const h5q_options *given, h5q_options *full, h5q_error *err) {
    if (!h5q_copy_sized(given, full, sizeof *full, err)) return false;
    full->threads = (unsigned)h5q_min(full->threads ? full->threads : h5q_usable_cores(), H5Q_MAX_THREADS);
    if (!full->memory) full->memory = UINT64_C(256) << 20;
    if (!full->max_type_depth) full->max_type_depth = 64;
    if (!full->max_group_depth) full->max_group_depth = 100000;
    if (!full->max_link_hops) full->max_link_hops = 16;
    if (!full->max_virtual_depth) full->max_virtual_depth = 8;
    if (!full->max_header_bytes) full->max_header_bytes = UINT64_C(4) << 30;
    if (!full->max_heap_bytes) full->max_heap_bytes = UINT64_C(4) << 30;
    if (!full->max_chunk_bytes) full->max_chunk_bytes = UINT64_C(16) << 30;
    return true;
}
