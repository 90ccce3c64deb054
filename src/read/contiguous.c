#include "read/contiguous.h"

#include "read/warning.h"

#include <inttypes.h>

enum { CONVERSION_BYTES = 256 << 10 };

typedef struct plain_reader plain_reader;

struct plain_reader {
    const h5q_request *request;
    h5q_buffer *scratch;
    /* Read the tile's bytes from `offset`. */
    bool (*read)(plain_reader *reader, uint64_t offset, uint8_t *out, size_t size, h5q_error *err);
    uint64_t address;
    h5q_store *raw_file; /* the external file that is open, and its entry */
    const h5q_external *raw_entry;
};

static bool read_run(void *context, h5q_run run) {
    plain_reader *r = context;
    const h5q_request *request = r->request;
    size_t size = request->array->type->size;
    bool is_direct = !request->conversion && !request->tag;
    for (uint64_t done = 0, count; done < run.length; done += count) {
        h5q_error err;
        h5q_clear(&err);
        count = is_direct ? run.length : h5q_min(run.length - done, h5q_divide_up(CONVERSION_BYTES, size));
        uint8_t *out = is_direct ? request->sink->data + run.to * size
                                 : h5q_buffer_reserve(r->scratch, count * size, &err);
        if (!out || !r->read(r, (run.from + done) * size, out, count * size, &err)) {
            if (!h5q_mark_lost(request->sink, run.to + done, count, &err)) return false;
        } else if (!is_direct && !h5q_deliver(request, out, run.to + done, count)) {
            return false;
        }
    }
    return true;
}

static bool read_stored(plain_reader *r, uint64_t offset, uint8_t *out, size_t size, h5q_error *err) {
    return h5q_read_at(r->request->array->space, r->address + offset, out, size, "values", err);
}

/* Where the file ends inside the tile, the elements before its end are still read. */
static bool read_present_part(void *context, h5q_run run) {
    plain_reader *r = context;
    const h5q_array *array = r->request->array;
    uint64_t present = h5q_bytes_from(array->space, r->address) / array->type->size;
    uint64_t count = run.from < present ? h5q_min(run.length, present - run.from) : 0;
    if (!read_run(r, (h5q_run){run.from, run.to, count})) return false;
    if (count == run.length) return true;
    h5q_error cause;
    h5q_space_holds(array->space, r->address + present * array->type->size, array->type->size, "values",
                    h5q_clear(&cause));
    return h5q_mark_lost(r->request->sink, run.to + count, run.length - count, &cause);
}

bool h5q_read_stored_tile(const h5q_request *request, h5q_tile tile, uint64_t address, h5q_buffer *scratch) {
    plain_reader reader = {.request = request, .scratch = scratch, .read = read_stored, .address = address};
    return h5q_each_run(request, tile, read_present_part, &reader);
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
        if (r->raw_file) r->raw_file->close(r->raw_file);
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

bool h5q_read_external(const h5q_request *request, h5q_buffer *scratch) {
    plain_reader reader = {.request = request, .scratch = scratch, .read = read_spread};
    bool delivered = h5q_each_run(request, h5q_whole_array(request->array), read_run, &reader);
    if (reader.raw_file) reader.raw_file->close(reader.raw_file);
    return delivered;
}
