/* The reference of each chunk of an array: where it lies in the file, or its bytes where Zarr cannot read it
 * there. */
#include "core/base/checked.h"
#include "core/base/cursor.h"
#include "core/filter/encode.h"
#include "core/select/ordinal.h"
#include "toolkit/text/base64.h"
#include "toolkit/zarr/zarr.h"

#include <stdlib.h>

/* More than this would make references that nobody can load. */
enum { MOST_INLINED_BYTES = 1 << 30 };

typedef struct {
    h5q_zarr_store *store;
    const h5q_zarr_array *array;
    unsigned rank;
    uint64_t counts[H5Q_MAX_RANK]; /* of chunks along each dimension */
    uint8_t *is_stored;            /* for each chunk, if those that are missing must be inlined; else NULL */
    uint64_t chunk_bytes, inlined;
    h5q_encoder encoder;
    h5q_decoder decoder;
} chunk_lister;

void h5q_plan_zarr_array(const h5q_zarr_store *store, h5q_zarr_array *array) {
    const h5q_info *info = array->info;
    const h5q_storage *storage = info->storage;
    bool is_chunked = storage->layout == H5Q_CHUNKED;
    bool is_elsewhere =
        info->file != store->file || storage->layout == H5Q_VIRTUAL || storage->external_count;
    array->is_inlined = info->type->is_variable || storage->layout == H5Q_COMPACT || is_elsewhere;
    for (unsigned d = 0; d < info->shape->rank; d++) {
        array->dims[d] = array->variable->dimensions[d]->length;
        array->chunk_dims[d] =
            is_chunked && !array->is_inlined ? storage->chunk_dims[d] : h5q_max(array->dims[d], 1);
    }
}

/* ---- One reference ---- */

static const char *key_of(const chunk_lister *l, const uint64_t *cell) {
    h5q_zarr_store *store = l->store;
    store->key.size = store->key_length;
    for (unsigned d = 0; d < h5q_max(l->rank, 1); d++) {
        if (d) h5q_text_char(&store->key, '.');
        h5q_text_unsigned(&store->key, l->rank ? cell[d] : 0);
    }
    return h5q_text_string(&store->key);
}

static h5q_textbuf *start_reference(const chunk_lister *l, const uint64_t *cell) {
    h5q_json_break_line(&l->store->json);
    return h5q_json_value(&l->store->json, key_of(l, cell));
}

static void put_place(const chunk_lister *l, const uint64_t *cell, uint64_t offset, uint64_t size) {
    const h5q_zarr_options *options = l->store->options;
    if (options->take_chunk) {
        h5q_zarr_chunk chunk = {key_of(l, cell), l->store->url, offset, size};
        if (!options->take_chunk(options->context, &chunk))
            h5q_set_error(l->store->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "the job was stopped");
        return;
    }
    h5q_textbuf *out = start_reference(l, cell);
    h5q_text_char(out, '[');
    h5q_text_join(out, &l->store->quoted_url);
    h5q_text_char(out, ',');
    h5q_text_unsigned(out, offset);
    h5q_text_char(out, ',');
    h5q_text_unsigned(out, size);
    h5q_text_char(out, ']');
}

static bool check_inlined_size(uint64_t size, h5q_error *err) {
    return size <= MOST_INLINED_BYTES ||
           h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                    "Zarr cannot read it in place, and it is too large to inline");
}

static bool put_bytes(chunk_lister *l, const uint64_t *cell, h5q_span bytes) {
    if (!h5q_ok(l->store->err) || !check_inlined_size(l->inlined += bytes.size, l->store->err)) return false;
    h5q_textbuf *out = start_reference(l, cell);
    h5q_text_add(out, "\"base64:");
    h5q_append_base64(out, bytes.data, bytes.size);
    h5q_text_char(out, '"');
    return true;
}

/* Zarr has no mask of filters, so each chunk must have been through all of them. */
static h5q_span apply_filters(chunk_lister *l, h5q_span elements) {
    const h5q_filter zlib = {.id = 1, .value_count = 1, .values = (uint32_t[]){H5Q_ZARR_INLINE_LEVEL}};
    const h5q_info *info = l->array->info;
    h5q_pipeline pipeline = {info->storage->filters, info->storage->filter_count};
    if (l->array->is_inlined) pipeline = (h5q_pipeline){&zlib, 1};
    if (!h5q_ok(l->store->err) || pipeline.count == 0) return elements;
    uint32_t skipped = 0;
    h5q_span stored = h5q_encode(&l->encoder, &pipeline, info->type, elements, &skipped, l->store->err);
    if (skipped)
        h5q_set_error(l->store->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "one of its chunks cannot be put through its filters");
    return stored;
}

/* ---- Stored chunks ---- */

static bool refilter_chunk(chunk_lister *l, const uint64_t *cell, const h5q_chunk *chunk) {
    h5q_error *err = l->store->err;
    const h5q_storage *storage = l->array->info->storage;
    uint8_t *bytes =
        check_inlined_size(h5q_max(chunk->size, l->chunk_bytes), err) ? h5q_alloc(chunk->size, err) : NULL;
    h5q_chunk found;
    if (bytes && h5q_read_chunk(l->array->dataset, chunk->start, &found, bytes, chunk->size, err) == H5Q_OK) {
        h5q_encoded encoded = {{bytes, chunk->size}, chunk->skipped, l->chunk_bytes, chunk->offset};
        h5q_span elements =
            h5q_decode(&l->decoder, &(h5q_pipeline){storage->filters, storage->filter_count}, &encoded, err);
        if (elements.size != l->chunk_bytes)
            h5q_set_error(err, H5Q_CORRUPT, chunk->offset, "a chunk has the wrong size");
        put_bytes(l, cell, apply_filters(l, elements));
    }
    free(bytes);
    return h5q_ok(err);
}

static bool put_chunk(void *context, const h5q_chunk *chunk) {
    chunk_lister *l = context;
    uint64_t cell[H5Q_MAX_RANK], ordinal = 0;
    for (unsigned d = 0; d < l->rank; d++) {
        cell[d] = chunk->start[d] / l->array->chunk_dims[d];
        if (cell[d] >= l->counts[d]) return true;
        ordinal = ordinal * l->counts[d] + cell[d];
    }
    if (l->is_stored) l->is_stored[ordinal] = true;
    if (chunk->skipped) return refilter_chunk(l, cell, chunk);
    put_place(l, cell, chunk->offset, chunk->size);
    return h5q_ok(l->store->err) && h5q_advance(&l->store->progress, chunk->size, l->store->err);
}

static uint8_t *new_filled_chunk(const chunk_lister *l) {
    const h5q_zarr_array *array = l->array;
    const uint8_t *fill = array->variable->padding ? array->variable->padding : array->info->storage->fill;
    uint8_t *elements =
        check_inlined_size(l->chunk_bytes, l->store->err) ? h5q_alloc(l->chunk_bytes, l->store->err) : NULL;
    if (elements) h5q_repeat_element(elements, l->chunk_bytes, fill, array->info->type->size);
    return elements;
}

static bool put_missing_chunks(chunk_lister *l, uint64_t count) {
    if (!memchr(l->is_stored, false, count)) return true;
    uint8_t *elements = new_filled_chunk(l);
    h5q_span stored = apply_filters(l, (h5q_span){elements, l->chunk_bytes});
    for (uint64_t i = 0, cell[H5Q_MAX_RANK]; i < count && h5q_ok(l->store->err); i++) {
        h5q_coordinates_in(l->counts, l->rank, i, cell);
        if (!l->is_stored[i]) put_bytes(l, cell, stored);
    }
    free(elements);
    return h5q_ok(l->store->err);
}

static bool put_stored_chunks(chunk_lister *l) {
    h5q_error *err = l->store->err;
    const h5q_storage *storage = l->array->info->storage;
    uint64_t count = h5q_product(l->counts, l->rank);
    if (l->array->has_other_fill &&
        (!check_inlined_size(count, err) || !(l->is_stored = h5q_alloc_zeroed(count, 1, err))))
        return false;
    h5q_error listing;
    if (storage->layout == H5Q_CHUNKED) {
        if (h5q_each_chunk(l->array->dataset, put_chunk, l, &listing) != H5Q_OK && h5q_ok(err))
            *err = listing;
    } else if (storage->offset != H5Q_NO_ADDRESS && storage->size) {
        put_chunk(l, &(h5q_chunk){(uint64_t[H5Q_MAX_RANK]){0}, storage->offset, l->chunk_bytes, 0});
    }
    return h5q_ok(err) && (!l->is_stored || put_missing_chunks(l, count));
}

/* ---- A whole array inlined ---- */

/* The codec vlen-utf8 has the number of strings, and then the length and the bytes of each. */
static void encode_strings(const chunk_lister *l, const uint8_t *elements, h5q_textbuf *out) {
    const h5q_type *type = l->array->info->type;
    size_t count = l->chunk_bytes / type->size;
    uint8_t length[sizeof(uint32_t)];
    h5q_store_le(length, sizeof length, count);
    h5q_text_append(out, length, sizeof length);
    h5q_heap *heap = h5q_open_heap(l->store->file, l->store->err);
    for (size_t i = 0; i < count && h5q_ok(l->store->err); i++) {
        h5q_text text;
        if (h5q_fetch_strings(heap, l->array->dataset, type, elements + i * type->size, type->size, 1, &text,
                              l->store->err))
            break;
        h5q_store_le(length, sizeof length, text.length);
        h5q_text_append(out, length, sizeof length);
        h5q_text_append(out, text.bytes, text.length);
    }
    h5q_close_heap(heap);
    h5q_text_is_whole(out, l->store->err);
}

/* The dataset may be shorter than the variable, so each of its rows goes to its own place. */
static void spread_rows(const chunk_lister *l, const uint8_t *values, uint8_t *elements) {
    const h5q_shape *shape = l->array->info->shape;
    unsigned outer = l->rank - (l->rank > 0);
    size_t size = l->array->info->type->size, row_size = (l->rank ? shape->dims[outer] : 1) * size;
    for (uint64_t row = 0, at[H5Q_MAX_RANK]; row * row_size < shape->elements * size; row++) {
        h5q_coordinates_in(shape->dims, outer, row, at);
        uint64_t place = 0;
        for (unsigned d = 0; d < l->rank; d++) place = place * l->array->dims[d] + (d < outer ? at[d] : 0);
        memcpy(elements + place * size, values + row * row_size, row_size);
    }
}

static bool put_whole_array(chunk_lister *l) {
    h5q_error *err = l->store->err;
    const h5q_info *info = l->array->info;
    uint8_t *elements = new_filled_chunk(l), *values = elements ? h5q_alloc(l->chunk_bytes, err) : NULL;
    h5q_textbuf strings = {0};
    if (values && h5q_read(l->array->dataset, NULL, H5Q_RAW, values, info->shape->elements * info->type->size,
                           err) == H5Q_OK) {
        spread_rows(l, values, elements);
        if (info->type->is_variable) encode_strings(l, elements, &strings);
        h5q_span plain = strings.size ? (h5q_span){(uint8_t *)strings.data, strings.size}
                                      : (h5q_span){elements, l->chunk_bytes};
        put_bytes(l, (uint64_t[H5Q_MAX_RANK]){0}, apply_filters(l, plain));
    }
    h5q_text_free(&strings);
    free(values);
    free(elements);
    return h5q_ok(err);
}

bool h5q_put_zarr_chunks(h5q_zarr_store *store, const h5q_zarr_array *array) {
    chunk_lister l = {.store = store, .array = array, .rank = array->info->shape->rank};
    for (unsigned d = 0; d < l.rank; d++) l.counts[d] = h5q_divide_up(array->dims[d], array->chunk_dims[d]);
    l.chunk_bytes = h5q_mul(h5q_product(array->chunk_dims, l.rank), array->info->type->size);
    bool is_put = h5q_product(l.counts, l.rank) == 0 ||
                  (array->is_inlined ? put_whole_array(&l) : put_stored_chunks(&l));
    free(l.is_stored);
    h5q_free_encoder(&l.encoder);
    h5q_free_decoder(&l.decoder);
    return is_put;
}
