/* Sources are opened and matched with their mappings. Their values belong to their own files. */
#include "core/verify/verify.h"

#include "core/read/contiguous.h"
#include "core/read/virtual/segments.h"

#include <inttypes.h>
#include <stdlib.h>

/* What the caller has forbidden to open is no fault of the file. */
static h5q_severity severity_of(const h5q_array *array, const h5q_error *cause) {
    bool is_forbidden = cause->cause == H5Q_CAUSE_OUTSIDE_FOLDER ||
                        (cause->code == H5Q_LIMIT && array->space->options->no_external);
    return is_forbidden ? H5Q_DANGLING : H5Q_FAULT;
}

static uint64_t count_selected(const h5q_resolved_mapping *resolved, const h5q_region *region,
                               const h5q_array *array, h5q_error *err) {
    h5q_arena arena = {.budget = array->space->options->max_header_bytes};
    h5q_segments segments = {0};
    h5q_split_region(resolved, region, &array->shape, &arena, &segments, err);
    h5q_vector_free(&segments.list);
    h5q_arena_free(&arena);
    return segments.elements;
}

/* Opening the sources of a source is what finds a cycle, or nesting past the limits. */
static bool open_nested(const h5q_array *array, h5q_error *err) {
    for (size_t i = 0; i < array->resolved_count && h5q_ok(err); i++) {
        const h5q_resolved_mapping *resolved = &array->resolved[i];
        const h5q_array *source =
            array->external_files->open_source(array, resolved->file, resolved->dataset, err);
        if (!source) continue;
        open_nested(source, err);
        array->external_files->close_source(source);
    }
    return h5q_ok(err);
}

static void match_source(const h5q_array *array, const h5q_resolved_mapping *resolved,
                         const h5q_array *source, h5q_error *err) {
    if (open_nested(source, err) && !h5q_same_type(source->type, array->type))
        h5q_free_conversion_plan(h5q_plan_conversion(source->type, array->type, err));
    uint64_t mapped = h5q_ok(err) ? count_selected(resolved, &resolved->stored->target, array, err) : 0;
    uint64_t given = h5q_ok(err) ? count_selected(resolved, &resolved->stored->source, source, err) : 0;
    if (given != mapped)
        h5q_set_error(err, H5Q_CORRUPT, H5Q_NO_ADDRESS,
                      "it gives %" PRIu64 " elements where %" PRIu64 " are mapped", given, mapped);
    if (!h5q_ok(err)) h5q_explain(err, "virtual source %s in %s", resolved->dataset, resolved->file);
}

static bool tell_missing(const h5q_verification *v, const char *file, const char *dataset) {
    h5q_error cause;
    h5q_set_error(h5q_clear(&cause), H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "virtual source %s in %s is missing",
                  dataset, file);
    return h5q_tell_cause(v, H5Q_DANGLING, &cause);
}

static bool verify_mapping(const h5q_verification *v, const h5q_resolved_mapping *resolved) {
    const h5q_array *array = &v->object->array;
    h5q_error cause;
    const h5q_array *source =
        array->external_files->open_source(array, resolved->file, resolved->dataset, h5q_clear(&cause));
    if (!source && h5q_ok(&cause)) return tell_missing(v, resolved->file, resolved->dataset);
    if (source) {
        match_source(array, resolved, source, &cause);
        array->external_files->close_source(source);
    }
    if (h5q_ok(&cause)) return true;
    h5q_severity severity = severity_of(array, &cause);
    /* A limit ends the verification, since each remaining mapping might take as long to reach it. */
    return h5q_tell_cause(v, severity, &cause) && !(severity == H5Q_FAULT && cause.code == H5Q_LIMIT);
}

/* An unlimited mapping stays unresolved while it has no source. */
bool h5q_verify_mappings(const h5q_verification *v) {
    const h5q_array *array = &v->object->array;
    const h5q_mapping *mappings = array->storage.mappings;
    bool *is_resolved = h5q_alloc_zeroed(array->storage.mapping_count, sizeof *is_resolved, v->err),
         going = is_resolved;
    for (size_t i = 0; going && i < array->resolved_count; i++) {
        is_resolved[array->resolved[i].stored - mappings] = true;
        going = verify_mapping(v, &array->resolved[i]);
    }
    for (size_t i = 0; going && i < array->storage.mapping_count; i++)
        going = is_resolved[i] || tell_missing(v, mappings[i].file, mappings[i].dataset);
    free(is_resolved);
    return going;
}

bool h5q_verify_raw_files(const h5q_verification *v) {
    const h5q_array *array = &v->object->array;
    uint64_t wanted = array->storage.size;
    h5q_error cause;
    for (size_t i = 0; wanted && i < array->storage.external_count; i++) {
        const h5q_external *entry = &array->storage.externals[i];
        uint64_t used = h5q_min(wanted, entry->size);
        wanted -= used;
        h5q_store *file = array->external_files->open_raw(array, entry->name, h5q_clear(&cause));
        if (file && file->size < h5q_add(entry->offset, used)) h5q_warn_of_short_raw_file(array, entry, file);
        if (file) file->close(file);
        if (!file && !h5q_tell_cause(v, severity_of(array, &cause), &cause)) return false;
    }
    h5q_set_error(h5q_clear(&cause), H5Q_CORRUPT, H5Q_NO_ADDRESS,
                  "the external files are smaller than the dataset");
    return !wanted || h5q_tell_cause(v, H5Q_FAULT, &cause);
}
