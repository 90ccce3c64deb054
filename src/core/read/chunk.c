#include "core/read/chunk.h"

#include "core/format/superblock.h"
#include "core/read/contiguous.h"
#include "core/read/editing.h"
#include "core/read/follow.h"
#include "core/read/stored_values.h"
#include "core/read/warning.h"

#include <inttypes.h>

/* Bounds on the unfiltered chunks that may be read whole, and that always are. */
enum { LARGEST_PLAIN_CHUNK = 1 << 20, SMALL_PLAIN_CHUNK = 4 << 10 };

bool h5q_reads_whole_chunks(const h5q_array *array) {
    return array->storage.layout == H5Q_CHUNKED &&
           (array->grid.filtered || array->grid.chunk_bytes <= LARGEST_PLAIN_CHUNK);
}

const uint64_t *h5q_whole_chunk_dims(const h5q_array *array) {
    return h5q_reads_whole_chunks(array) ? array->layout.chunk_dims : NULL;
}

uint32_t h5q_skipped_filters(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record) {
    for (unsigned d = 0; array->layout.edges_unfiltered && d < array->shape.rank; d++)
        if (h5q_mul(h5q_add(cell[d], 1), array->layout.chunk_dims[d]) > array->shape.dims[d])
            return (uint32_t)h5q_low_bits((unsigned)array->storage.filter_count);
    return record->mask;
}

static h5q_tile tile_at(const h5q_array *array, const uint64_t *cell, uint64_t *origin) {
    for (unsigned d = 0; d < array->shape.rank; d++) origin[d] = cell[d] * array->layout.chunk_dims[d];
    return (h5q_tile){array->shape.rank, origin, array->layout.chunk_dims};
}

/* An edge chunk reaches beyond the dataset. */
static uint64_t extent_inside(const h5q_array *array, h5q_tile tile, unsigned d) {
    return h5q_min(tile.extent[d], array->shape.dims[d] - tile.origin[d]);
}

static h5q_chunk_key key_of(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record) {
    return (h5q_chunk_key){.file = array->space->info.number,
                           .dataset = array->external_files->header_address(array),
                           .address = record->address,
                           .stored_size = record->size,
                           .skipped_filters = h5q_skipped_filters(array, cell, record),
                           .generation = array->grid.generation};
}

/* Some writers leave out the unused end of an edge chunk. */
static bool check_size(const h5q_array *array, h5q_tile tile, uint64_t size, uint64_t address,
                       h5q_error *err) {
    uint64_t full = array->grid.chunk_bytes;
    if (size == full) return true;
    uint64_t offset = h5q_offset_of(array->space, address), last_inside = 0;
    for (unsigned d = 0; d < tile.rank; d++)
        last_inside = last_inside * tile.extent[d] + extent_inside(array, tile, d) - 1;
    if (size > full || size < (last_inside + 1) * array->type->size)
        return h5q_fail(err, H5Q_CORRUPT, offset, "chunk: it has %" PRIu64 " bytes instead of %" PRIu64, size,
                        full);
    h5q_warn_once(array, H5Q_SHORT_CHUNK,
                  "the edge chunk at offset %" PRIu64 " has %" PRIu64 " bytes instead of %" PRIu64
                  ", which still cover its elements",
                  offset, size, full);
    return true;
}

static bool check_chunk_limit(const h5q_array *array, const h5q_chunk_record *record, h5q_error *err) {
    uint64_t limit = array->space->options->max_chunk_bytes;
    uint64_t size = h5q_max(array->grid.chunk_bytes, record->size);
    return size <= limit ||
           h5q_fail(err, H5Q_LIMIT, h5q_offset_of(array->space, record->address),
                    "chunk: %" PRIu64 " bytes exceed the chunk limit of %" PRIu64, size, limit);
}

/* Fail unless the whole chunk is in the file and may be held in memory. */
static bool check_loadable(const h5q_array *array, const h5q_chunk_record *record, h5q_error *err) {
    return h5q_space_holds(array->space, record->address, record->size, "chunk", err) &&
           check_chunk_limit(array, record, err);
}

/* A writer moves a chunk whose size changes, and gives its old place to another before it updates the index.
 * If it died in between, the index leads to a shorter stream that decodes well but holds other values. */
static bool check_leftovers(const h5q_array *array, uint64_t offset, h5q_error *err) {
    if (h5q_seems_unclosed(array->space) || h5q_is_live(array->space))
        return h5q_fail(err, H5Q_CORRUPT, offset,
                        "chunk: it is shorter than its index says, so another chunk has taken its place");
    h5q_warn_once(array, H5Q_LEFTOVERS_IN_CHUNK,
                  "the chunk at offset %" PRIu64 " is shorter than its index says; "
                  "if the file was never closed, it may hold another chunk's values",
                  offset);
    return true;
}

/* From scratch->stored to scratch->chunk. */
static bool decode(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record,
                   h5q_scratch *scratch, h5q_error *err) {
    h5q_pipeline pipeline = {array->storage.filters, array->storage.filter_count};
    h5q_encoded encoded = {{scratch->stored.data, record->size},
                           h5q_skipped_filters(array, cell, record),
                           array->grid.chunk_bytes,
                           h5q_offset_of(array->space, record->address)};
    h5q_span decoded = h5q_decode(&scratch->decoder, &pipeline, &encoded, err);
    if (!h5q_ok(err)) return false;
    if (scratch->decoder.has_leftovers && !check_leftovers(array, encoded.offset, err)) return false;
    scratch->chunk = decoded;
    scratch->chunk_address = record->address;
    return true;
}

bool h5q_decode_chunk(const h5q_array *array, const uint64_t *cell, const h5q_chunk_record *record,
                      h5q_scratch *scratch, h5q_error *err) {
    uint64_t origin[H5Q_MAX_RANK];
    return check_loadable(array, record, err) && h5q_buffer_reserve(&scratch->stored, record->size, err) &&
           h5q_read_at(array->space, record->address, scratch->stored.data, record->size, "chunk", err) &&
           decode(array, cell, record, scratch, err) &&
           check_size(array, tile_at(array, cell, origin), scratch->chunk.size, record->address, err);
}

/* An unfiltered chunk is read only where it is needed, unless that spans most of it anyway. */
static bool is_read_in_place(const h5q_request *request, h5q_tile tile) {
    const h5q_array *array = request->array;
    if (!h5q_reads_whole_chunks(array)) return true;
    if (array->grid.filtered || array->grid.chunk_bytes <= SMALL_PLAIN_CHUNK || request->reads_every_byte)
        return false;
    h5q_wanted wanted = h5q_wanted_in(&request->map, tile);
    return (wanted.last - wanted.first + 1) * array->type->size < array->grid.chunk_bytes / 2;
}

/* A chunk that one read takes whole is seldom wanted again, so a pass over a dataset leaves nothing. */
static bool leaves_some_unread(const h5q_request *request, h5q_tile tile) {
    uint64_t inside = 1;
    for (unsigned d = 0; d < tile.rank; d++) inside *= extent_inside(request->array, tile, d);
    return h5q_wanted_in(&request->map, tile).elements < inside;
}

static bool deliver_decoded(const h5q_request *request, h5q_tile tile, h5q_span chunk, uint64_t address) {
    h5q_error err;
    if (!check_size(request->array, tile, chunk.size, address, h5q_clear(&err)))
        return h5q_lose_tile(request, tile, &err);
    return h5q_deliver_tile(request, tile, chunk.data);
}

static bool deliver_live(const h5q_request *request, h5q_tile tile, const uint64_t *cell,
                         h5q_scratch *scratch) {
    const h5q_array *array = request->array;
    h5q_error err;
    h5q_chunk_record record;
    scratch->chunk.data = NULL;
    /* libhdf5 may overwrite a chunk before it updates the index, so a chunk that does not decode is tried
     * again. */
    for (h5q_tries tries = h5q_first_try(array->space);; h5q_forget_latest(scratch)) {
        if (!h5q_read_live(array, (h5q_live_read){.cell = cell}, scratch, &record, h5q_clear(&err))) break;
        if (record.address == H5Q_NO_ADDRESS) return h5q_deliver_fill(request, tile);
        if (!array->grid.filtered) {
            if (!check_size(array, tile, record.size, record.address, &err)) break;
            return h5q_read_stored_tile(request, tile, cell, record.address, scratch);
        }
        if (check_chunk_limit(array, &record, &err) &&
            decode(h5q_latest_array(scratch), cell, &record, scratch, &err)) {
            h5q_span chunk = scratch->chunk;
            scratch->chunk.data = NULL; /* another chunk may soon have this address */
            return deliver_decoded(request, tile, chunk, record.address);
        }
        if (!h5q_try_again(&tries, &err)) break;
    }
    return h5q_lose_tile(request, tile, &err);
}

bool h5q_deliver_chunk(const h5q_request *request, h5q_read_cache *cache, const uint64_t *cell,
                       h5q_scratch *scratch) {
    const h5q_array *array = request->array;
    uint64_t origin[H5Q_MAX_RANK];
    h5q_tile tile = tile_at(array, cell, origin);
    h5q_error err;
    const uint8_t *edited = array->space->editor ? array->space->editor->cached_chunk(array, origin) : NULL;
    if (edited) return h5q_deliver_tile(request, tile, edited);
    h5q_chunk_record record;
    /* Any read can find that a file which follows a writer has changed. What was read is then dropped. */
    h5q_clear(&err);
    bool is_found = !h5q_is_live(array->space) && h5q_look_up_chunk(scratch, array, cell, &record, &err);
    if (h5q_is_live(array->space)) return deliver_live(request, tile, cell, scratch);
    if (!is_found)
        return err.code == H5Q_LIMIT ? h5q_fail_sink(request->sink, &err)
                                     : h5q_lose_tile(request, tile, &err);
    if (record.address == H5Q_NO_ADDRESS) return h5q_deliver_fill(request, tile);
    if (scratch->chunk.data && scratch->chunk_address == record.address)
        return deliver_decoded(request, tile, scratch->chunk, record.address);

    h5q_chunk_key key = cache ? key_of(array, cell, &record) : (h5q_chunk_key){0};
    h5q_span bytes;
    h5q_cached_chunk *cached = cache ? h5q_pin_chunk(cache, &key, &bytes) : NULL;
    if (cached) {
        bool delivered = deliver_decoded(request, tile, bytes, record.address);
        h5q_unpin_chunk(cached);
        return delivered;
    }

    if (is_read_in_place(request, tile)) {
        if ((h5q_reads_whole_chunks(array) && !check_loadable(array, &record, &err)) ||
            !check_size(array, tile, record.size, record.address, &err))
            return h5q_lose_tile(request, tile, &err);
        scratch->chunk.data = NULL; /* it may lie in the buffer that is used next */
        return h5q_read_stored_tile(request, tile, cell, record.address, scratch);
    }

    scratch->chunk.data = NULL;
    /* New memory for an unfiltered chunk costs more than reading it, so it is kept only at its second use. */
    bool keeps = cache && leaves_some_unread(request, tile) &&
                 (array->grid.filtered || h5q_is_read_again(cache, &key));
    /* Other threads see a chunk as soon as it is kept, so its check cannot wait. */
    bool is_read =
        check_loadable(array, &record, &err) && h5q_buffer_reserve(&scratch->stored, record.size, &err) &&
        (keeps ? h5q_read_at(array->space, record.address, scratch->stored.data, record.size, "chunk", &err)
               : h5q_read_values_at(request, scratch, record.address, scratch->stored.data, record.size,
                                    "chunk", &err));
    if (h5q_is_live(array->space)) return deliver_live(request, tile, cell, scratch);
    if (!is_read || !decode(array, cell, &record, scratch, &err)) {
        /* Bytes of a later version of the file are no damage. */
        h5q_error change;
        bool has_changed = scratch->owes_check && !h5q_check_store(array->space->store, h5q_clear(&change));
        return h5q_lose_tile(request, tile, has_changed ? &change : &err);
    }
    if (keeps) h5q_keep_chunk(cache, &key, scratch->chunk);
    return deliver_decoded(request, tile, scratch->chunk, record.address);
}

bool h5q_must_fetch_chunk(const h5q_array *array, h5q_read_cache *cache, const uint64_t *cell,
                          const h5q_chunk_record *record) {
    if (record->address == H5Q_NO_ADDRESS) return false;
    if (!cache) return true;
    h5q_chunk_key key = key_of(array, cell, record);
    h5q_cached_chunk *cached = h5q_pin_chunk(cache, &key, &(h5q_span){0});
    bool is_missing = !cached;
    h5q_unpin_chunk(cached);
    return is_missing;
}

void h5q_list_chunk(const h5q_request *request, const uint64_t *cell, const h5q_chunk_record *record,
                    h5q_prefetch_list *list) {
    uint64_t origin[H5Q_MAX_RANK];
    h5q_tile tile = tile_at(request->array, cell, origin);
    if (is_read_in_place(request, tile))
        h5q_list_stored_tile(request, tile, record->address, list);
    else
        h5q_list_for_prefetch(list, record->address, record->size);
}
