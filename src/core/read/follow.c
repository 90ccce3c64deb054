#include "core/read/follow.h"

#include "core/base/pause.h"
#include "core/base/system.h"
#include "core/format/superblock.h"

#include <stdlib.h>

/* A failure is put down to the writer for about a second. */
enum { PAUSE_MS = 2, FAILURES_WITHOUT_PAUSE = 4, MOST_FAILURES = 500, IDLE_NANOSECONDS = 1000000000 };
enum { MOST_MOVES = 10000 };

static bool may_be_the_writers_doing(const h5q_address_space *space, const h5q_error *err) {
    bool fits = err->code == H5Q_CORRUPT || err->code == H5Q_TRUNCATED || err->code == H5Q_UNSUPPORTED ||
                err->code == H5Q_LIMIT || err->cause == H5Q_CAUSE_FILE_CHANGED;
    return fits && space->options->follow_writer &&
           h5q_store_stamp(space->store) + IDLE_NANOSECONDS > h5q_file_clock();
}

bool h5q_try_again(h5q_tries *tries, h5q_error *err) {
    if (!h5q_is_live(tries->space) || err->code == H5Q_NOMEM) return false;
    if (tries->was_live) {
        if (!may_be_the_writers_doing(tries->space, err) || ++tries->failures > MOST_FAILURES) return false;
        if (tries->failures > FAILURES_WITHOUT_PAUSE) h5q_pause(PAUSE_MS);
    }
    tries->was_live = true;
    h5q_clear(err);
    return true;
}

/* A dataset as it was at one moment. */
typedef struct h5q_latest {
    const h5q_array *array;
    h5q_index *index;
    uint64_t stamp;       /* the file's at that moment, or 0 if a later write could get the same */
    bool has_swmr_writer; /* which gives no place to another chunk */
} latest;

const h5q_array *h5q_latest_array(const h5q_scratch *scratch) {
    return scratch->latest->array;
}

void h5q_forget_latest(h5q_scratch *scratch) {
    latest *old = scratch->latest;
    if (!old) return;
    h5q_close_index(old->index);
    if (old->array) old->array->external_files->close_source(old->array);
    free(old);
    scratch->latest = NULL;
}

static bool load_latest(const h5q_array *array, h5q_scratch *scratch, h5q_error *err) {
    h5q_forget_latest(scratch);
    latest *now = scratch->latest = h5q_alloc_zeroed(1, sizeof *now, err);
    if (!now) return false;
    uint64_t stamp = h5q_store_stamp(array->space->store);
    now->stamp = stamp < h5q_file_clock() ? stamp : 0;
    now->has_swmr_writer = h5q_has_swmr_writer(array->space);
    now->array = array->external_files->reopen(array, err);
    for (unsigned d = 0; now->array && d < array->shape.rank; d++)
        if (now->array->shape.dims[d] < array->shape.dims[d])
            h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED,
                             "the file changed while it was open: the dataset has shrunk");
    if (now->array && h5q_ok(err) && array->storage.layout == H5Q_CHUNKED)
        now->index = h5q_open_index(&now->array->grid, err);
    return h5q_ok(err);
}

static bool locate(const latest *now, const uint64_t *cell, h5q_chunk_record *record, h5q_error *err) {
    if (cell) return h5q_find_chunk(now->index, cell, record, err);
    *record = (h5q_chunk_record){.address = now->array->layout.address, .size = now->array->storage.size};
    return true;
}

static bool read_located(const h5q_array *array, h5q_live_read read, const h5q_chunk_record *record,
                         h5q_buffer *whole, h5q_error *err) {
    if (record->address == H5Q_NO_ADDRESS)
        return !read.out || h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED,
                                             "the file changed while it was open: the values are gone");
    if (read.out)
        return h5q_read_at(array->space, h5q_add(record->address, read.offset), read.out, read.size, "values",
                           err);
    return !array->grid.filtered ||
           (h5q_space_holds(array->space, record->address, record->size, "chunk", err) &&
            h5q_buffer_reserve(whole, record->size, err) &&
            h5q_read_at(array->space, record->address, whole->data, record->size, "chunk", err));
}

/* Whether the bytes that were just read are those of the dataset. */
static bool confirm(const h5q_array *array, h5q_live_read read, const h5q_chunk_record *record,
                    h5q_scratch *scratch, h5q_error *err) {
    const latest *before = scratch->latest;
    if (before->has_swmr_writer || (before->stamp && before->stamp == h5q_store_stamp(array->space->store)))
        return true;
    h5q_chunk_record again;
    if (!load_latest(array, scratch, err) || !locate(scratch->latest, read.cell, &again, err)) return false;
    if (again.address != record->address || again.size != record->size || again.mask != record->mask)
        return false;
    if (record->address == H5Q_NO_ADDRESS || !(read.out || array->grid.filtered)) return true;

    /* The last chunk of a growing dataset may move at every commit, so it may have left and come back. What
     * had its place meanwhile cannot be there again unchanged, since a writer moves a chunk only to change
     * it. */
    const uint8_t *first = read.out ? read.out : scratch->stored.data;
    uint64_t size = read.out ? read.size : record->size;
    h5q_buffer second = {0};
    bool is_same =
        h5q_buffer_reserve(&second, size, err) &&
        h5q_read_at(array->space, h5q_add(record->address, read.offset), second.data, size, "values", err) &&
        memcmp(first, second.data, size) == 0;
    h5q_buffer_free(&second);
    return is_same;
}

bool h5q_read_live(const h5q_array *array, h5q_live_read read, h5q_scratch *scratch, h5q_chunk_record *record,
                   h5q_error *err) {
    h5q_tries tries = h5q_first_try(array->space);
    for (unsigned moves = 0; moves < MOST_MOVES; moves++) {
        bool is_fresh = !scratch->latest;
        if ((!is_fresh || load_latest(array, scratch, err)) &&
            locate(scratch->latest, read.cell, record, err) &&
            read_located(array, read, record, &scratch->stored, err) &&
            confirm(array, read, record, scratch, err))
            return true;
        if (h5q_ok(err)) continue;
        h5q_forget_latest(scratch);
        if (!is_fresh && err->code != H5Q_NOMEM)
            h5q_clear(err);
        else if (!h5q_try_again(&tries, err))
            return false;
    }
    return h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED,
                            "the file changes faster than it can be read");
}
