/* Deciding how the copy of a dataset is stored. */
#include "core/format/dataset_rules.h"
#include "core/type/compiled.h"
#include "toolkit/copy/copier.h"
#include "toolkit/copy/link_choice.h"

#include <stdlib.h>

static bool has_same_chunks(const h5q_info *dataset, const h5q_storage *storage) {
    const h5q_storage *own = dataset->storage;
    return own->layout == H5Q_CHUNKED && storage->layout == H5Q_CHUNKED &&
           own->filter_count == storage->filter_count &&
           (!own->filter_count || own->filters == storage->filters) &&
           memcmp(own->chunk_dims, storage->chunk_dims, dataset->shape->rank * sizeof *own->chunk_dims) == 0;
}

bool h5q_keeps_chunks(const h5q_copier *copier, const h5q_info *dataset, const h5q_storage *storage) {
    return has_same_chunks(dataset, storage) && !dataset->type->indirect && !copier->retyping.plan;
}

bool h5q_check_encoders(const h5q_storage *storage, h5q_error *cause) {
    for (size_t i = 0; i < storage->filter_count; i++)
        if (h5q_check_encoder(&storage->filters[i], cause) != H5Q_OK) return false;
    return true;
}

static bool check_writer_takes(const h5q_info *dataset, const h5q_storage *storage, h5q_error *cause) {
    h5q_shape shape = *dataset->shape;
    for (unsigned d = 0; d < shape.rank && storage->layout == H5Q_CHUNKED; d++)
        if (shape.dims[d] > 0 && storage->chunk_dims[d] > shape.max_dims[d])
            return h5q_require(cause, false, "a chunk would be larger than a dimension that cannot grow");
    if (!h5q_storage_can_grow(storage)) shape.max_dims = NULL;
    h5q_arena arena = {.budget = UINT64_MAX};
    h5q_image scratch = {.err = cause};
    h5q_map known = {0};
    h5q_workspace work = {&arena, &scratch};
    const h5q_declared_type *type = h5q_declare_type(work, &known, dataset->type, cause);
    h5q_new_object object = {.kind = H5Q_DATASET, .type = dataset->type, .shape = &shape, .storage = storage};
    h5q_declared_dataset declared;
    if (type) h5q_declare_dataset(work, &object, type, &declared, cause);
    h5q_map_free(&known);
    h5q_free_image(&scratch);
    h5q_arena_free(&arena);
    return h5q_ok(cause);
}

bool h5q_check_other_storage(const h5q_info *dataset, const h5q_storage *storage, h5q_error *cause) {
    const h5q_storage *own = dataset->storage;
    if (own->layout == H5Q_CHUNKED ? has_same_chunks(dataset, storage) : own->layout == storage->layout)
        return true;
    h5q_pipeline filters = {own->filters, own->layout == H5Q_CHUNKED ? own->filter_count : 0};
    return h5q_can_decode(&filters, 0, cause) && h5q_check_encoders(storage, cause) &&
           check_writer_takes(dataset, storage, cause);
}

/* A source that is left out would silently read as the fill value. */
static bool check_sources_are_kept(const h5q_copier *copier, const h5q_object *dataset, h5q_error *cause) {
    const h5q_storage *storage = dataset->info.storage;
    if (!copier->settings->choice || !storage->mapping_count) return true;
    h5q_object *root = h5q_open_object(dataset->info.file, "/", cause);
    for (size_t i = 0; i < storage->mapping_count && h5q_ok(cause); i++) {
        const h5q_mapping *mapping = &storage->mappings[i];
        if (h5q_is_own_file(mapping) &&
            h5q_choice_cuts_path(copier->settings->choice, root, mapping->dataset))
            h5q_set_error(cause, H5Q_INVALID, H5Q_NO_ADDRESS, "its virtual source %s is left out",
                          mapping->dataset);
    }
    h5q_close_object(root);
    return h5q_ok(cause);
}

/* The mapping would take other elements from a source that is cut. */
static bool check_sources_are_uncut(const h5q_copier *copier, const h5q_info *dataset, h5q_error *cause) {
    const h5q_storage *storage = dataset->storage;
    for (size_t i = 0; copier->settings->subset && i < storage->mapping_count && h5q_ok(cause); i++) {
        const h5q_mapping *mapping = &storage->mappings[i];
        if (!h5q_is_own_file(mapping)) continue;
        h5q_object *source = h5q_open_object(dataset->file, mapping->dataset, NULL);
        bool is_pattern = strchr(mapping->dataset, '%') != NULL;
        if (source ? h5q_cut_in(copier, source) != NULL : is_pattern)
            h5q_set_error(cause, H5Q_INVALID, H5Q_NO_ADDRESS,
                          "its virtual source %s %s cut; --inline takes in the values that it has now",
                          mapping->dataset, source ? "is" : "may be");
        h5q_close_object(source);
    }
    return h5q_ok(cause);
}

/* An element does not tell which source it came from, and so not which file a reference in it means. */
static bool check_references_are_own(const h5q_info *dataset, h5q_error *cause) {
    const h5q_storage *storage = dataset->storage;
    bool has_other_files = false;
    for (size_t i = 0; i < storage->mapping_count; i++)
        has_other_files |= !h5q_is_own_file(&storage->mappings[i]);
    if (!has_other_files || !dataset->type->indirect) return true;
    h5q_compiled_type *compiled = h5q_compile_type(dataset->type, cause);
    if (compiled && compiled->root->holds & H5Q_REFERENCES)
        h5q_set_error(cause, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                      "references that a virtual dataset takes from other files cannot be inlined");
    free(compiled);
    return h5q_ok(cause);
}

/* A virtual dataset gets chunks so that its gaps take no space, and any other if it may grow. */
static void make_plain(const h5q_info *dataset, const h5q_shape *shape, h5q_storage *storage,
                       uint64_t *chunk_dims) {
    bool needs_chunks = storage->layout == H5Q_VIRTUAL && shape->rank > 0 && shape->elements > 0;
    for (unsigned d = 0; d < shape->rank; d++) needs_chunks |= shape->max_dims[d] > shape->dims[d];
    /* The gaps of a virtual dataset read as its fill value, whatever its fill time says. */
    if (storage->fill_time == H5Q_FILL_NEVER) storage->fill_time = H5Q_FILL_IF_SET;
    storage->external_count = storage->mapping_count = 0;
    storage->layout = needs_chunks ? H5Q_CHUNKED : H5Q_CONTIGUOUS;
    storage->allocation = needs_chunks ? H5Q_ALLOCATE_BY_CHUNK : H5Q_ALLOCATE_LATE;
    if (!needs_chunks) return;
    h5q_choose_chunks(shape, dataset->type->size, H5Q_USUAL_CHUNK_BYTES, chunk_dims);
    storage->chunk_dims = chunk_dims;
}

/* libhdf5 lets a chunk exceed only a dimension that may grow. */
static void fit_chunks(const h5q_shape *shape, h5q_storage *storage, uint64_t *chunk_dims) {
    for (unsigned d = 0; d < shape->rank; d++)
        chunk_dims[d] = h5q_max(h5q_min(storage->chunk_dims[d], shape->max_dims[d]), 1);
    storage->chunk_dims = chunk_dims;
}

bool h5q_plan_storage(const h5q_copier *copier, const h5q_object *dataset, h5q_storage *storage,
                      uint64_t *chunk_dims, h5q_error *cause) {
    *storage = *dataset->info.storage;
    if (storage->layout != H5Q_CHUNKED) storage->filter_count = 0; /* no reader applies them */
    const h5q_cut *cut = h5q_cut_in(copier, dataset);
    if (cut && storage->layout == H5Q_CHUNKED) fit_chunks(&cut->shape, storage, chunk_dims);
    if (storage->layout != H5Q_VIRTUAL && !storage->external_count) return true;
    if (copier->settings->guard)
        h5q_guard_storage(copier->settings->guard, dataset->info.file->name, storage);
    const h5q_copy_settings *settings = copier->settings;
    if (!settings->inlines && !cut &&
        !(settings->inlines_dataset && settings->inlines_dataset(settings->context, &dataset->info)))
        return check_sources_are_kept(copier, dataset, cause) &&
               check_sources_are_uncut(copier, &dataset->info, cause);
    make_plain(&dataset->info, cut ? &cut->shape : dataset->info.shape, storage, chunk_dims);
    return check_references_are_own(&dataset->info, cause);
}
