/* Runs that lie close together are fetched by one read, as a "window", and picked out of it. A long run is
 * read straight into the sink. */
#include "core/read/contiguous.h"

#include "core/read/follow.h"
#include "core/read/stored_values.h"
#include "core/read/warning.h"

#include <assert.h>
#include <inttypes.h>

enum {
    WINDOW_BYTES = 256 << 10,
    WINDOW_SERIES = 64,
    LARGEST_GAP = 8 << 10, /* copying this much costs about as much as a system call */
    LONG_RUN_BYTES = 32 << 10,
    LARGEST_READ = 4 << 20 /* so that the caller can stop a long read */
};

typedef struct plain_reader plain_reader;

struct plain_reader {
    const h5q_request *request;
    h5q_tile tile;
    uint64_t address;
    const uint64_t *cell; /* of a chunk, or NULL */
    h5q_scratch *scratch;
    /* Read the tile's bytes from `offset`. */
    bool (*read)(plain_reader *reader, uint64_t offset, uint8_t *out, size_t size, h5q_error *err);

    /* In elements of the tile. */
    uint64_t present; /* the rest lie past the end of the file */
    uint64_t largest_gap, window_size;
    uint64_t window_start, window_end;
    h5q_series *waiting; /* in the window */
    size_t waiting_count;

    h5q_prefetch_list *listed; /* if set, a read is only listed here */
    bool prefetches;
    h5q_vector planned; /* of h5q_extent: all that will be read, if it prefetches */
    size_t announced;   /* of those */
    uint64_t lead;      /* bytes announced and not yet read */

    h5q_store *raw_file; /* the external file that is open, and its entry */
    const h5q_external *raw_entry;
};

/* Keep a remote store ahead of the reads, which come in the order of `planned`. */
static void prefetch_ahead(plain_reader *r, uint64_t bytes_read) {
    if (r->lead < H5Q_PREFETCH_BYTES && r->announced < r->planned.count) {
        const h5q_extent *extents = r->planned.items;
        size_t first = r->announced;
        while (r->announced < r->planned.count && r->lead < 2 * (uint64_t)H5Q_PREFETCH_BYTES)
            r->lead += extents[r->announced++].size;
        h5q_prefetch(r->request->array->space, extents + first, r->announced - first, H5Q_RAW_DATA);
    }
    r->lead -= h5q_min(r->lead, bytes_read);
}

/* Whether elements pass through a buffer on their way to the sink. */
static bool is_copied(const h5q_request *request) {
    return request->conversion || request->tag || request->has_padding;
}

static bool read_window(plain_reader *r) {
    const h5q_request *request = r->request;
    const h5q_series *waiting = r->waiting;
    size_t count = r->waiting_count, size = request->array->type->size;
    if (!count) return true;
    r->waiting_count = 0;
    uint64_t offset = r->window_start * size, bytes = (r->window_end - r->window_start) * size;
    if (r->listed) return h5q_list_for_prefetch(r->listed, r->address + offset, bytes);
    if (r->prefetches) prefetch_ahead(r, bytes);

    h5q_error err;
    h5q_clear(&err);
    bool is_direct = count == 1 && waiting->count == 1 && !is_copied(request);
    uint8_t *window = is_direct ? request->sink->data + waiting->to * size
                                : h5q_buffer_reserve(&r->scratch->stored, bytes, &err);
    bool is_read = window && r->read(r, offset, window, bytes, &err);
    for (const h5q_series *series = waiting; series < waiting + count; series++) {
        if (!is_read && !h5q_lose_series(request, series, &err)) return false;
        if (is_read && !is_direct &&
            !h5q_deliver_series(request, window + (series->from - r->window_start) * size, series))
            return false;
    }
    return h5q_may_proceed(request->sink, bytes + LARGEST_GAP);
}

static bool add_to_window(plain_reader *r, h5q_series series, bool may_share) {
    uint64_t end = h5q_series_end(&series);
    bool fits = may_share && r->waiting_count && r->waiting_count < WINDOW_SERIES &&
                series.from >= r->window_start && series.from <= h5q_add(r->window_end, r->largest_gap) &&
                h5q_max(end, r->window_end) - r->window_start <= r->window_size;
    if (!fits) {
        if (!read_window(r)) return false;
        r->window_start = r->window_end = series.from;
    }
    r->window_end = h5q_max(r->window_end, end);
    r->waiting[r->waiting_count++] = series;
    return may_share || read_window(r);
}

static bool read_series(plain_reader *r, const h5q_series *series) {
    const h5q_request *request = r->request;
    size_t size = request->array->type->size;
    if (series->length * size >= LONG_RUN_BYTES) {
        uint64_t most = is_copied(request) ? r->window_size : h5q_divide_up(LARGEST_READ, size);
        for (uint64_t i = 0; i < series->count; i++) {
            h5q_run run = h5q_run_of(series, i);
            for (uint64_t done = 0; done < run.length; done += most) {
                uint64_t length = h5q_min(run.length - done, most);
                if (!add_to_window(r, h5q_single_run(run.from + done, run.to + done, length), false))
                    return false;
            }
        }
        return true;
    }
    assert(series->length <= r->window_size);
    bool is_close = series->count > 1 && series->from_stride - series->length <= r->largest_gap;
    uint64_t most = is_close ? (r->window_size - series->length) / series->from_stride + 1 : 1;
    for (uint64_t i = 0; i < series->count; i += most) {
        h5q_run run = h5q_run_of(series, i);
        h5q_series part = *series;
        part.from = run.from;
        part.to = run.to;
        part.count = h5q_min(most, series->count - i);
        if (!add_to_window(r, part, true)) return false;
    }
    return true;
}

/* Where the file ends inside the tile, the elements before its end are still read. */
static bool read_present_part(void *context, const h5q_series *series) {
    plain_reader *r = context;
    if (h5q_series_end(series) <= r->present) return read_series(r, series);
    h5q_series parts[H5Q_CLIPPED_PARTS];
    unsigned count = h5q_clip_series(series, 0, r->present, parts);
    for (unsigned i = 0; i < count; i++)
        if (!read_series(r, &parts[i])) return false;
    if (r->listed) return true;
    if (!read_window(r)) return false;

    const h5q_array *array = r->request->array;
    h5q_error cause;
    h5q_space_holds(array->space, r->address + r->present * array->type->size, array->type->size, "values",
                    h5q_clear(&cause));
    count = h5q_clip_series(series, r->present, UINT64_MAX, parts);
    for (unsigned i = 0; i < count; i++)
        if (!h5q_lose_series(r->request, &parts[i], &cause)) return false;
    return true;
}

static bool read_tile(plain_reader *r) {
    h5q_series waiting[WINDOW_SERIES];
    r->waiting = waiting;
    r->window_size = h5q_divide_up(WINDOW_BYTES, r->request->array->type->size);
    bool delivered = h5q_each_series(&r->request->map, r->tile, read_present_part, r) && read_window(r);
    r->waiting = NULL;
    return delivered;
}

static bool read_stored(plain_reader *r, uint64_t offset, uint8_t *out, size_t size, h5q_error *err) {
    const h5q_array *array = r->request->array;
    if (!h5q_is_live(array->space)) {
        bool is_read =
            h5q_read_values_at(r->request, r->scratch, r->address + offset, out, size, "values", err);
        if (!h5q_is_live(array->space)) return is_read;
    }
    h5q_chunk_record record;
    return h5q_read_live(array, (h5q_live_read){r->cell, offset, size, out}, r->scratch, &record,
                         h5q_clear(err));
}

static plain_reader stored_reader(const h5q_request *request, h5q_tile tile, uint64_t address) {
    size_t size = request->array->type->size;
    uint64_t present = h5q_bytes_from(request->array->space, address) / size;
    /* In a live file the tile may be elsewhere by now. */
    if (h5q_is_live(request->array->space)) present = UINT64_MAX;
    return (plain_reader){.request = request,
                          .tile = tile,
                          .address = address,
                          .read = read_stored,
                          .present = present,
                          .largest_gap = LARGEST_GAP / size};
}

void h5q_list_stored_tile(const h5q_request *request, h5q_tile tile, uint64_t address,
                          h5q_prefetch_list *list) {
    plain_reader reader = stored_reader(request, tile, address);
    reader.listed = list;
    read_tile(&reader);
}

bool h5q_read_stored_tile(const h5q_request *request, h5q_tile tile, const uint64_t *cell, uint64_t address,
                          h5q_scratch *scratch) {
    plain_reader reader = stored_reader(request, tile, address);
    reader.cell = cell;
    reader.scratch = scratch;
    if (h5q_wants_prefetch(request->array->space)) {
        h5q_prefetch_list all = {.budget = UINT64_MAX};
        h5q_list_stored_tile(request, tile, address, &all);
        reader.planned = all.extents;
        reader.prefetches = true;
    }
    bool delivered = read_tile(&reader);
    h5q_vector_free(&reader.planned);
    return delivered;
}

/* The format defines the bytes past its end as zeros. They may be unwritten, or the file may be cut short. */
void h5q_warn_of_short_raw_file(const h5q_array *array, const h5q_external *entry, const h5q_store *file) {
    h5q_warn_once(array, H5Q_SHORT_RAW_FILE,
                  "external raw data file %s ends at byte %" PRIu64
                  ", before its values do; the rest read as zeros",
                  entry->name, file->size);
}

static bool read_raw_file(plain_reader *r, const h5q_external *entry, uint64_t offset, uint8_t *out,
                          size_t size, h5q_error *err) {
    const h5q_array *array = r->request->array;
    if (r->raw_entry != entry || !r->raw_file) {
        h5q_close_store(r->raw_file);
        r->raw_file = array->external_files->open_raw(array, entry->name, err);
        r->raw_entry = entry;
    }
    if (!r->raw_file) return false;
    offset = h5q_add(entry->offset, offset);
    size_t present = offset < r->raw_file->size ? h5q_min(size, r->raw_file->size - offset) : 0;
    if (present < size) h5q_warn_of_short_raw_file(array, entry, r->raw_file);
    memset(out + present, 0, size - present);
    return !present || r->raw_file->read(r->raw_file, offset, out, present, err);
}

static bool read_spread(plain_reader *r, uint64_t offset, uint8_t *out, size_t size, h5q_error *err) {
    const h5q_storage *storage = &r->request->array->storage;
    for (const h5q_external *entry = storage->externals;
         size && entry < storage->externals + storage->external_count; entry++) {
        size_t part = offset < entry->size ? h5q_min(size, entry->size - offset) : 0;
        if (part && !read_raw_file(r, entry, offset, out, part, err)) return false;
        offset -= h5q_min(offset, entry->size);
        out += part;
        size -= part;
    }
    return !size ||
           h5q_fail(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "the external files are smaller than the dataset");
}

bool h5q_read_external(const h5q_request *request) {
    const h5q_array *array = request->array;
    /* With several files, a gap may hold a whole one, which need not even exist. */
    plain_reader reader = {.request = request,
                           .tile = h5q_whole_array(array),
                           .scratch = request->scratch,
                           .read = read_spread,
                           .present = UINT64_MAX,
                           .largest_gap =
                               array->storage.external_count == 1 ? LARGEST_GAP / array->type->size : 0};
    bool delivered = read_tile(&reader);
    h5q_close_store(reader.raw_file);
    return delivered;
}
