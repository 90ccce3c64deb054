#include "core/write/dataset.h"

#include "core/filter/encode.h"
#include "core/format/message/pipeline.h"
#include "core/write/types.h"

static bool check_message_size(uint64_t size, const char *what, h5q_error *err) {
    if (size <= H5Q_LARGEST_MESSAGE) return h5q_ok(err);
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "%s too large for the 65535 bytes of a message",
                    what);
}

static bool keep_fill(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_storage *given,
                      h5q_error *err) {
    static const h5q_allocation usual[] = {[H5Q_COMPACT] = H5Q_ALLOCATE_EARLY,
                                           [H5Q_CONTIGUOUS] = H5Q_ALLOCATE_LATE,
                                           [H5Q_CHUNKED] = H5Q_ALLOCATE_BY_CHUNK,
                                           [H5Q_VIRTUAL] = H5Q_ALLOCATE_BY_CHUNK};
    enum { FILL_PREFIX = 6 };
    h5q_storage *storage = &dataset->storage;
    const h5q_pending_type *type = dataset->type;
    if (given->allocation) {
        storage->allocation = given->allocation;
        storage->fill_time = given->fill_time;
        storage->fill_defined = given->fill_defined || given->fill;
    } else {
        storage->allocation = usual[storage->layout];
        storage->fill_time = type->stored->indirect ? H5Q_FILL_ON_ALLOCATION : H5Q_FILL_IF_SET;
        storage->fill_defined = true;
    }
    storage->fill = h5q_keep(writer, given->fill, type->given->size, err);
    return h5q_require(err,
                       storage->allocation <= H5Q_ALLOCATE_BY_CHUNK && storage->fill_time <= H5Q_FILL_IF_SET,
                       "unknown fill or allocation time") &&
           (!given->fill || check_message_size(FILL_PREFIX + type->stored->size, "the fill value is", err));
}

static bool keep_externals(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_storage *given,
                           uint64_t size, h5q_error *err) {
    enum { PREFIX = 8 + H5Q_NEW_OFFSET_SIZE, SLOT = 3 * H5Q_NEW_LENGTH_SIZE };
    size_t count = given->external_count;
    if (!h5q_require(err, given->externals, "the external files are missing") ||
        !h5q_require(err, !dataset->type->stored->indirect,
                     "variable-length values and references in external files cannot be rewritten") ||
        !check_message_size(h5q_add(PREFIX, h5q_mul(count, SLOT)), "the list of external files is", err))
        return false;
    h5q_external *externals = h5q_keep(writer, given->externals, count * sizeof *externals, err);
    uint64_t room = 0;
    for (size_t i = 0; externals && i < count; i++) {
        h5q_require(err, externals[i].name && externals[i].name[0], "an external file has no name");
        externals[i].name = h5q_keep_string(writer, externals[i].name, err);
        room = h5q_add(room, externals[i].size);
    }
    dataset->storage.externals = externals;
    dataset->storage.external_count = count;
    return h5q_require(err, room >= size, "the external files are too small for the values");
}

static bool keep_chunk_dims(h5q_writer *writer, h5q_pending_dataset *dataset, const uint64_t *given,
                            h5q_error *err) {
    unsigned rank = dataset->shape.rank;
    if (!h5q_require(err, rank > 0, "a scalar or null dataset cannot have chunks") ||
        !h5q_require(err, given, "the dimensions of the chunks are missing"))
        return false;
    uint64_t dims[H5Q_MAX_RANK + 1];
    memcpy(dims, given, rank * sizeof *dims);
    dims[rank] = dataset->type->stored->size;
    dataset->chunk_elements = h5q_product(dims, rank);
    dataset->storage.chunk_dims = h5q_keep(writer, dims, (rank + 1) * sizeof *dims, err);
    if (h5q_product(dims, rank + 1) > UINT32_MAX)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "a chunk must be smaller than 4 GiB");
    return h5q_require(err, dataset->chunk_elements > 0, "a dimension of the chunks is 0");
}

static bool keep_filters(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_storage *given,
                         bool keeps_values, h5q_error *err) {
    h5q_storage *storage = &dataset->storage;
    if (!h5q_require(err, given->filters && given->filter_count <= H5Q_LONGEST_PIPELINE,
                     "a dataset needs a list of at most 32 filters"))
        return false;
    h5q_filtered_data data = {.type = dataset->type->stored,
                              .chunk_elements = dataset->chunk_elements,
                              .row_elements = storage->chunk_dims[dataset->shape.rank - 1],
                              .fill_defined = storage->fill_defined,
                              .fill = storage->fill};
    h5q_filter *filters = h5q_arena_array(&writer->arena, given->filter_count, sizeof *filters, err);
    if (!filters) return false;
    for (size_t i = 0; i < given->filter_count; i++) {
        const h5q_filter *filter = &given->filters[i];
        if (!h5q_require(err, filter->id > 0 && (filter->values || !filter->value_count),
                         "a filter lacks its id or its values") ||
            !h5q_fit_filter(filter, keeps_values ? NULL : &data, &writer->arena, &filters[i], err))
            return false;
        for (size_t v = 0; v < filter->value_count; v++)
            dataset->has_other_filter_values |=
                v >= filters[i].value_count || filters[i].values[v] != filter->values[v];
    }
    storage->filters = filters;
    storage->filter_count = given->filter_count;
    writer->scratch.size = 0;
    h5q_encode_pipeline(&writer->scratch, filters, storage->filter_count);
    return check_message_size(writer->scratch.size, "the list of filters is", err);
}

static bool keep_mappings(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_storage *given,
                          h5q_error *err) {
    if (given->mapping_count == 0) return true;
    if (!h5q_require(err, given->mappings, "the mappings are missing")) return false;
    for (size_t i = 0; i < given->mapping_count; i++) {
        const h5q_region *target = &given->mappings[i].target;
        h5q_require(err, target->kind < H5Q_REGION_POINTS || target->rank == dataset->shape.rank,
                    "a mapping has another rank than its virtual dataset");
    }
    h5q_image *image = &writer->scratch;
    image->size = 0;
    h5q_encode_mappings(image, given->mappings, given->mapping_count);
    dataset->mappings = (h5q_span){h5q_keep(writer, image->bytes, image->size, err), image->size};
    return h5q_ok(err);
}

static bool keep_layout(h5q_writer *writer, h5q_pending_dataset *dataset, const h5q_storage *given,
                        bool keeps_filter_values, h5q_error *err) {
    enum { COMPACT_PREFIX = 4 };
    uint64_t size = h5q_mul(dataset->shape.elements, dataset->type->stored->size);
    switch (given->layout) {
    case H5Q_COMPACT:
        dataset->spool = &writer->held;
        return check_message_size(h5q_add(COMPACT_PREFIX, size), "the values of a compact dataset are", err);
    case H5Q_CONTIGUOUS:
        dataset->spool = dataset->type->stored->indirect ? &writer->held : &writer->values;
        return h5q_require(err, size < UINT64_MAX, "the dataset is too large to be contiguous") &&
               (!given->external_count || keep_externals(writer, dataset, given, size, err));
    case H5Q_CHUNKED:
        return keep_chunk_dims(writer, dataset, given->chunk_dims, err) &&
               (!given->filter_count || keep_filters(writer, dataset, given, keeps_filter_values, err));
    default: return keep_mappings(writer, dataset, given, err);
    }
}

h5q_pending_dataset *h5q_declare_dataset(h5q_writer *writer, const h5q_new_object *object,
                                         const h5q_pending_type *type, h5q_error *err) {
    static const h5q_storage contiguous = {.layout = H5Q_CONTIGUOUS};
    const h5q_storage *given = object->storage ? object->storage : &contiguous;
    h5q_require(err, object->shape, "a dataset needs a shape");
    h5q_require(err, given->layout <= H5Q_VIRTUAL, "unknown layout");
    h5q_require(err, !given->filter_count || given->layout == H5Q_CHUNKED,
                "only a chunked dataset has filters");
    h5q_require(err, !given->external_count || given->layout == H5Q_CONTIGUOUS,
                "only a contiguous dataset has external files");
    h5q_require(err, !given->mapping_count || given->layout == H5Q_VIRTUAL,
                "only a virtual dataset has mappings");

    h5q_pending_dataset dataset = {
        .type = type, .storage.layout = given->layout, .offset = H5Q_NO_ADDRESS, .index = H5Q_NO_ADDRESS};
    bool is_sound = h5q_ok(err) && h5q_keep_shape(writer, object->shape, &dataset.shape, err) &&
                    keep_fill(writer, &dataset, given, err) &&
                    keep_layout(writer, &dataset, given, object->keeps_filter_values, err);
    return is_sound ? h5q_keep(writer, &dataset, sizeof dataset, err) : NULL;
}

void h5q_fill_elements(const h5q_pending_dataset *dataset, uint8_t *elements, size_t count) {
    size_t element_size = dataset->type->given->size, size = count * element_size;
    if (!dataset->storage.fill || count == 0) {
        memset(elements, 0, size);
        return;
    }
    memcpy(elements, dataset->storage.fill, element_size);
    for (size_t done = element_size; done < size; done *= 2)
        memcpy(elements + done, elements, h5q_min(done, size - done));
}
