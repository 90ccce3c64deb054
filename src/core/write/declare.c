#include "core/write/declare.h"

#include "core/filter/encode.h"
#include "core/format/dataset_rules.h"
#include "core/format/encoders.h"
#include "core/format/message/pipeline.h"
#include "core/type/compiled.h"

#include <assert.h>
#include <stdlib.h>

/* ---- Shapes ---- */

bool h5q_declare_shape(h5q_arena *arena, const h5q_shape *given, h5q_shape *shape, h5q_error *err) {
    bool is_null = given && given->is_null;
    *shape =
        (h5q_shape){.is_null = is_null, .rank = given && !is_null ? given->rank : 0, .elements = !is_null};
    if (!given || shape->rank == 0) return true;
    if (!h5q_require(err, shape->rank <= H5Q_MAX_RANK && given->dims, "a shape needs at most 32 dimensions"))
        return false;
    size_t size = shape->rank * sizeof *given->dims;
    shape->dims = h5q_keep(arena, given->dims, size, err);
    shape->max_dims = given->max_dims ? h5q_keep(arena, given->max_dims, size, err) : shape->dims;
    shape->elements = h5q_product(given->dims, shape->rank);
    for (unsigned d = 0; given->max_dims && d < shape->rank; d++)
        h5q_require(err, given->dims[d] <= given->max_dims[d], "a dimension exceeds its maximum");
    if (!h5q_ok(err)) return false;
    const char *problem = h5q_shape_problem(shape);
    return h5q_require(err, !problem, problem) &&
           h5q_require(err, shape->elements < UINT64_MAX, "the number of elements exceeds 64 bits");
}

void h5q_choose_chunks(const h5q_shape *shape, size_t element_size, size_t most_bytes, uint64_t *chunk_dims) {
    uint64_t room = h5q_max(most_bytes / element_size, 1);
    for (unsigned d = shape->rank; d--;) {
        /* Equal parts leave the least padding in the last one. */
        uint64_t length = h5q_max(shape->dims[d], 1), parts = h5q_divide_up(length, room);
        chunk_dims[d] = h5q_divide_up(length, parts);
        room = parts == 1 ? room / length : 1;
    }
}

/* ---- Datasets ---- */

static bool check_message_size(uint64_t size, const char *what, h5q_error *err) {
    if (size <= H5Q_LARGEST_MESSAGE) return h5q_ok(err);
    return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "%s too large for the 65535 bytes of a message",
                    what);
}

static bool has_variables(const h5q_type *type, h5q_error *err) {
    h5q_compiled_type *compiled = type->indirect ? h5q_compile_type(type, err) : NULL;
    bool has_any = compiled && compiled->root->holds & H5Q_VARIABLES;
    free(compiled);
    return has_any;
}

static bool keep_fill(h5q_workspace work, const h5q_declared_type *type, h5q_declared_dataset *dataset,
                      const h5q_storage *given, h5q_error *err) {
    static const h5q_allocation usual[] = {[H5Q_COMPACT] = H5Q_ALLOCATE_EARLY,
                                           [H5Q_CONTIGUOUS] = H5Q_ALLOCATE_LATE,
                                           [H5Q_CHUNKED] = H5Q_ALLOCATE_BY_CHUNK,
                                           [H5Q_VIRTUAL] = H5Q_ALLOCATE_BY_CHUNK};
    enum { FILL_PREFIX = 6 };
    h5q_storage *storage = &dataset->storage;
    if (given->allocation) {
        storage->allocation = given->allocation;
        storage->fill_time = given->fill_time;
        storage->fill_defined = given->fill_defined || given->fill;
        /* libhdf5 would allocate the storage without filling it, and then take stale bytes for heap ids. */
        bool has_default_fill = given->fill_defined && !given->fill;
        if (storage->fill_time == H5Q_FILL_IF_SET && has_default_fill && has_variables(type->stored, err))
            storage->fill_time = H5Q_FILL_ON_ALLOCATION;
    } else {
        storage->allocation = usual[storage->layout];
        storage->fill_time = type->stored->indirect ? H5Q_FILL_ON_ALLOCATION : H5Q_FILL_IF_SET;
        storage->fill_defined = true;
    }
    storage->fill = h5q_keep(work.arena, given->fill, type->given->size, err);
    return h5q_require(err,
                       storage->allocation <= H5Q_ALLOCATE_BY_CHUNK && storage->fill_time <= H5Q_FILL_IF_SET,
                       "unknown fill or allocation time") &&
           (!given->fill || check_message_size(FILL_PREFIX + type->stored->size, "the fill value is", err));
}

static bool keep_externals(h5q_workspace work, const h5q_declared_type *type, h5q_declared_dataset *dataset,
                           const h5q_storage *given, h5q_error *err) {
    enum { PREFIX = 8 + H5Q_NEW_OFFSET_SIZE, SLOT = 3 * H5Q_NEW_LENGTH_SIZE };
    size_t count = given->external_count;
    if (!h5q_require(err, given->externals, "the external files are missing") ||
        !h5q_require(err, !type->stored->indirect,
                     "variable-length values and references in external files cannot be rewritten") ||
        !check_message_size(h5q_add(PREFIX, h5q_mul(count, SLOT)), "the list of external files is", err))
        return false;
    h5q_external *externals = h5q_keep(work.arena, given->externals, count * sizeof *externals, err);
    uint64_t room = 0;
    for (size_t i = 0; externals && i < count; i++) {
        h5q_require(err, externals[i].name && externals[i].name[0], "an external file has no name");
        externals[i].name = h5q_keep_string(work.arena, externals[i].name, err);
        room = h5q_add(room, externals[i].size);
    }
    dataset->storage.externals = externals;
    dataset->storage.external_count = count;
    uint64_t most = h5q_mul(h5q_product(dataset->shape.max_dims, dataset->shape.rank), type->stored->size);
    return h5q_require(err, room >= most || dataset->shape.is_null,
                       "the external files are too small for the values");
}

static bool keep_chunk_dims(h5q_workspace work, const h5q_declared_type *type, h5q_declared_dataset *dataset,
                            const uint64_t *given, h5q_error *err) {
    unsigned rank = dataset->shape.rank;
    if (!h5q_require(err, rank > 0, "a scalar or null dataset cannot have chunks") ||
        !h5q_require(err, given, "the dimensions of the chunks are missing"))
        return false;
    uint64_t dims[H5Q_MAX_RANK + 1];
    memcpy(dims, given, rank * sizeof *dims);
    dims[rank] = type->stored->size;
    dataset->chunk_elements = h5q_product(dims, rank);
    dataset->storage.chunk_dims = h5q_keep(work.arena, dims, (rank + 1) * sizeof *dims, err);
    if (h5q_product(dims, rank + 1) > UINT32_MAX)
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "a chunk must be smaller than 4 GiB");
    return h5q_require(err, dataset->chunk_elements > 0, "a dimension of the chunks is 0");
}

static bool keep_filters(h5q_workspace work, const h5q_declared_type *type, h5q_declared_dataset *dataset,
                         const h5q_storage *given, bool keeps_values, h5q_error *err) {
    h5q_storage *storage = &dataset->storage;
    if (!h5q_require(err, given->filters && given->filter_count <= H5Q_LONGEST_PIPELINE,
                     "a dataset needs a list of at most 32 filters"))
        return false;
    h5q_filtered_data data = {.type = type->stored,
                              .chunk_elements = dataset->chunk_elements,
                              .rank = dataset->shape.rank,
                              .chunk_dims = storage->chunk_dims,
                              .fill_defined = storage->fill_defined,
                              .fill = storage->fill};
    h5q_filter *filters = h5q_arena_array(work.arena, given->filter_count, sizeof *filters, err);
    if (!filters) return false;
    for (size_t i = 0; i < given->filter_count; i++) {
        const h5q_filter *filter = &given->filters[i];
        if (!h5q_require(err, filter->id > 0 && (filter->values || !filter->value_count),
                         "a filter lacks its id or its values") ||
            !h5q_fit_filter(filter, keeps_values ? NULL : &data, work.arena, &filters[i], err))
            return false;
        for (size_t v = 0; v < filter->value_count; v++)
            dataset->has_other_filter_values |=
                v >= filters[i].value_count || filters[i].values[v] != filter->values[v];
    }
    storage->filters = filters;
    storage->filter_count = given->filter_count;
    work.scratch->size = 0;
    h5q_encode_pipeline(work.scratch, filters, storage->filter_count);
    return check_message_size(work.scratch->size, "the list of filters is", err);
}

static bool keep_mappings(h5q_workspace work, h5q_declared_dataset *dataset, const h5q_storage *given,
                          h5q_error *err) {
    if (given->mapping_count == 0) return true;
    if (!h5q_require(err, given->mappings, "the mappings are missing")) return false;
    h5q_image *image = work.scratch;
    image->size = 0;
    h5q_encode_mappings(image, given->mappings, given->mapping_count);
    dataset->mappings = (h5q_span){h5q_keep(work.arena, image->bytes, image->size, err), image->size};
    return h5q_ok(err);
}

static bool keep_layout(h5q_workspace work, const h5q_declared_type *type, h5q_declared_dataset *dataset,
                        const h5q_storage *given, bool keeps_filter_values, h5q_error *err) {
    enum { COMPACT_PREFIX = 4 };
    uint64_t size = h5q_mul(dataset->shape.elements, type->stored->size);
    switch (given->layout) {
    case H5Q_COMPACT:
        return check_message_size(h5q_add(COMPACT_PREFIX, size), "the values of a compact dataset are", err);
    case H5Q_CONTIGUOUS:
        return h5q_require(err, size < UINT64_MAX, "the dataset is too large to be contiguous") &&
               (!given->external_count || keep_externals(work, type, dataset, given, err));
    case H5Q_CHUNKED:
        return keep_chunk_dims(work, type, dataset, given->chunk_dims, err) &&
               (!given->filter_count || keep_filters(work, type, dataset, given, keeps_filter_values, err));
    default: return keep_mappings(work, dataset, given, err);
    }
}

bool h5q_declare_dataset(h5q_workspace work, const h5q_new_object *object, const h5q_declared_type *type,
                         h5q_declared_dataset *dataset, h5q_error *err) {
    assert(work.scratch->err == err);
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

    *dataset = (h5q_declared_dataset){.storage.layout = given->layout};
    if (!h5q_ok(err) || !h5q_declare_shape(work.arena, object->shape, &dataset->shape, err) ||
        !keep_fill(work, type, dataset, given, err) ||
        !keep_layout(work, type, dataset, given, object->keeps_filter_values, err))
        return false;
    /* This comes last, since encoding the mappings has shown that none lacks a part. */
    const char *problem = h5q_storage_problem(&dataset->shape, given);
    return h5q_require(err, !problem, problem);
}

/* ---- Links and lists ---- */

static bool check_link(const h5q_new_link *link, h5q_error *err) {
    const h5q_entry *entry = link->entry;
    if (!h5q_require(err, entry && entry->name && entry->name[0], "a link needs a name")) return false;
    if (strchr(entry->name, '/') || strcmp(entry->name, ".") == 0)
        return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                        "a link cannot be named \"%.200s\", which libhdf5 would take for a path",
                        entry->name);
    switch (entry->link) {
    case H5Q_HARD_LINK: return true;
    case H5Q_SOFT_LINK:
        return h5q_require(err, entry->target && entry->target[0], "a soft link needs a target");
    case H5Q_EXTERNAL_LINK:
        return h5q_require(err, entry->target && entry->target_file,
                           "an external link needs a file and a target");
    case H5Q_USER_LINK:
        return h5q_require(err, entry->user_class > H5Q_LINK_CLASS_EXTERNAL && entry->user_class <= UINT8_MAX,
                           "the class of a user-defined link is not 65 to 255") &&
               h5q_require(err, link->user_bytes || !link->user_size, "a user-defined link lacks its bytes");
    }
    return h5q_require(err, false, "unknown kind of link");
}

bool h5q_declare_link(h5q_workspace work, const h5q_new_link *given, h5q_link_message *message,
                      h5q_error *err) {
    assert(work.scratch->err == err);
    if (!check_link(given, err)) return false;
    const h5q_entry *entry = given->entry;
    *message = (h5q_link_message){
        .entry = {.name = h5q_keep_string(work.arena, entry->name, err), .link = entry->link},
        .name_is_utf8 = given->name_is_utf8};
    if (entry->link == H5Q_HARD_LINK) return h5q_ok(err);
    if (entry->link == H5Q_USER_LINK) {
        message->entry.user_class = entry->user_class;
        message->user_bytes =
            (h5q_span){h5q_keep(work.arena, given->user_bytes, given->user_size, err), given->user_size};
    } else {
        message->entry.target = h5q_keep_string(work.arena, entry->target, err);
        if (entry->link == H5Q_EXTERNAL_LINK)
            message->entry.target_file = h5q_keep_string(work.arena, entry->target_file, err);
    }
    /* Only the encoder knows whether the value is too long. */
    work.scratch->size = 0;
    if (h5q_ok(err)) h5q_encode_link(work.scratch, message);
    return h5q_ok(err);
}

bool h5q_complete_list_settings(h5q_list_settings *settings, h5q_error *err) {
    settings->tracks_order |= settings->indexes_order;
    if (!settings->has_limits) {
        settings->most_compact = H5Q_DEFAULT_PHASE_LIMITS.most_compact;
        settings->fewest_dense = H5Q_DEFAULT_PHASE_LIMITS.fewest_dense;
    }
    return h5q_require(err, settings->most_compact <= UINT16_MAX && settings->fewest_dense <= UINT16_MAX,
                       "a limit of compact or dense storage exceeds 65535");
}
