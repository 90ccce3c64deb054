#include "cli/commands/ls/storage.h"

#include "core/base/checked.h"
#include "core/filter/ids.h"

typedef struct {
    const h5q_info *info;
    uint64_t bytes, elements, chunks;
} tally;

static bool add_chunk(void *context, const h5q_chunk *chunk) {
    tally *t = context;
    const h5q_shape *shape = t->info->shape;
    uint64_t elements = 1;
    for (unsigned d = 0; d < shape->rank; d++)
        elements *= h5q_min(t->info->storage->chunk_dims[d],
                            shape->dims[d] - h5q_min(chunk->start[d], shape->dims[d]));
    t->elements = h5q_add(t->elements, elements);
    t->chunks++;
    t->bytes = h5q_add(t->bytes, chunk->size);
    return true;
}

footprint measure_footprint(const h5q_object *dataset, h5q_error *error) {
    const h5q_info *info = h5q_describe(dataset);
    if (info->storage->layout != H5Q_CHUNKED)
        return (footprint){.is_known = true, .bytes = info->storage->size};
    tally t = {.info = info};
    if (h5q_each_chunk(dataset, add_chunk, &t, error) != H5Q_OK) return (footprint){0};
    footprint found = {.is_known = true, .bytes = t.bytes, .chunks = t.chunks};
    /* Variable-length values lie outside the chunks, and no filter sees them. */
    if (info->storage->filter_count && t.bytes && !info->type->indirect)
        found.ratio = (double)t.elements * (double)info->type->size / (double)t.bytes;
    return found;
}

footprint footprint_of(const listing *l, const ls_item *dataset) {
    h5q_error error;
    footprint found = measure_footprint(dataset->visit->object, &error);
    if (!found.is_known) report_error(l->reporter, dataset->visit->path, &error);
    return found;
}

uint64_t possible_chunks(const h5q_info *dataset) {
    uint64_t count = 1;
    for (unsigned d = 0; d < dataset->shape->rank; d++)
        count = h5q_mul(count, h5q_divide_up(dataset->shape->dims[d], dataset->storage->chunk_dims[d]));
    return count;
}

uint64_t logical_size(const h5q_info *dataset) {
    return h5q_mul(dataset->shape->elements, dataset->type->size);
}

bool has_data_outside(const h5q_info *dataset) {
    return dataset->type->indirect && dataset->shape->elements;
}

const char *layout_name(const h5q_storage *storage) {
    static const char *const names[] = {[H5Q_COMPACT] = "compact",
                                        [H5Q_CONTIGUOUS] = "contiguous",
                                        [H5Q_CHUNKED] = "chunked",
                                        [H5Q_VIRTUAL] = "virtual"};
    return storage->external_count ? "external" : names[storage->layout];
}

static const char *known_name(unsigned wanted) {
    if (wanted == H5Q_FILTER_DEFLATE) return "gzip"; /* as h5py, h5repack and their users call it */
    unsigned id;
    const char *name;
    for (size_t i = 0; (name = h5q_builtin_filter(i, &id)); i++)
        if (id == wanted) return name;
    return NULL;
}

void append_filter_name(h5q_textbuf *t, const h5q_filter *filter) {
    const char *name = known_name(filter->id);
    if (!name && filter->name[0] && !strchr(filter->name, ' ')) name = filter->name;
    if (name)
        h5q_text_add(t, name);
    else
        h5q_text_printf(t, "filter%u", filter->id);
}
