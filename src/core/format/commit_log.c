#include "core/format/commit_log.h"

#include "core/format/trailer.h"
#include "core/io/overlay.h"

static const char signature[] = "H5QL";

void h5q_log_write(h5q_image *log, uint64_t address, size_t size, const uint8_t *before,
                   const uint8_t *after) {
    h5q_put_u64(log, address);
    h5q_put_u32(log, size);
    h5q_put_bytes(log, before, size);
    h5q_put_bytes(log, after, size);
}

void h5q_end_commit_log(h5q_image *log) {
    h5q_put_trailer(log, signature);
}

typedef struct {
    uint64_t address;
    size_t size;
    const uint8_t *before, *after;
} logged_write;

static logged_write decode_write(h5q_cursor *c) {
    logged_write write = {.address = h5q_u64(c)};
    write.size = h5q_u32(c);
    write.before = h5q_take(c, write.size);
    write.after = h5q_take(c, write.size);
    return write;
}

/* Take all the writes to the next address, and set `patch` to the last. False unless each byte in the file is
 * one of theirs. */
static bool take_writes(const h5q_address_space *space, h5q_cursor *c, h5q_buffer *scratch, h5q_patch *patch,
                        h5q_error *err) {
    h5q_cursor ahead = *c;
    logged_write first = decode_write(&ahead), write = first;
    uint64_t offset = h5q_offset_of(space, first.address);
    if (!first.after || h5q_add(offset, first.size) > c->origin) return false;
    uint8_t *present = h5q_buffer_reserve(scratch, 2 * first.size, err), *is_known;
    if (!present || !space->store->read(space->store, offset, present, first.size, err)) return false;
    is_known = memset(present + first.size, false, first.size);

    while (write.after && write.address == first.address && write.size == first.size) {
        for (size_t i = 0; i < write.size; i++)
            if (present[i] == write.before[i] || present[i] == write.after[i]) is_known[i] = true;
        *patch = (h5q_patch){offset, write.size, c->origin + (size_t)(write.after - c->bytes)};
        *c = ahead;
        if (!h5q_left(c)) break;
        write = decode_write(&ahead);
    }
    return !memchr(is_known, false, first.size);
}

uint64_t h5q_read_commit_log(const h5q_address_space *space, h5q_vector *patches, h5q_error *err) {
    const h5q_file_info *info = &space->info;
    if (info->size <= info->expected_size) return 0;
    h5q_buffer bytes = {0}, scratch = {0};
    h5q_cursor c = {0};
    bool counts = h5q_load_by_trailer(space, info->expected_size - info->user_block,
                                      info->size - info->user_block, signature, &bytes, &c, err);
    h5q_error malformed;
    c.err = h5q_clear(&malformed);
    for (uint64_t covered = 0; counts && h5q_left(&c);) {
        h5q_patch *patch = h5q_vector_push(patches, sizeof *patch, err);
        counts = patch && take_writes(space, &c, &scratch, patch, err) && patch->offset >= covered;
        if (counts) covered = patch->offset + patch->size;
    }
    h5q_buffer_free(&bytes);
    h5q_buffer_free(&scratch);
    if (!counts) h5q_vector_free(patches);
    return counts ? c.origin : 0;
}

bool h5q_apply_commit_log(h5q_address_space *space, h5q_error *err) {
    h5q_vector patches = {0};
    if (!h5q_read_commit_log(space, &patches, err)) return false;
    h5q_store *patched = h5q_overlay_store(space->store, patches, err);
    if (patched)
        space->store = patched;
    else
        h5q_vector_free(&patches);
    return patched;
}
