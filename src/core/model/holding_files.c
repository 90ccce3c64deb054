/* h5q_each_holding_file: the files whose bytes an object's values come from. */
#include "core/model/object.h"
#include "core/read/virtual/mappings.h"

typedef struct {
    h5q_holding_file_fn *visit;
    void *context;
    h5q_error *err;
} file_search;

static bool visit_store(const file_search *search, h5q_store *store) {
    if (store->part) {
        h5q_store *part;
        for (size_t i = 0; (part = store->part(store, i)) != NULL; i++)
            if (!visit_store(search, part)) return false;
        return true;
    }
    h5q_holding_file file = {.device = store->identity[0],
                             .inode = store->identity[1],
                             .size = h5q_store_bytes_from(store, 0),
                             .stamp = h5q_store_stamp(store)};
    return search->visit(search->context, &file) ||
           h5q_fail(search->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

/* Most files that cannot be opened are passed over, since a read gets no values from them either. A limit
 * ends the search, as every further source might take as long to reach it. */
static bool can_pass_over(const file_search *search, const h5q_error *cause) {
    if (cause->code != H5Q_NOMEM && cause->code != H5Q_LIMIT) return true;
    *search->err = *cause;
    return false;
}

static bool visit_array(const file_search *search, const h5q_array *array) {
    bool goes_on = visit_store(search, array->space->store);
    h5q_error cause;
    for (size_t i = 0; goes_on && i < array->storage.external_count; i++) {
        h5q_store *raw =
            array->external_files->open_raw(array, array->storage.externals[i].name, h5q_clear(&cause));
        goes_on = raw ? visit_store(search, raw) : can_pass_over(search, &cause);
        h5q_close_store(raw);
    }
    for (size_t i = 0; goes_on && i < array->resolved_count; i++) {
        const h5q_resolved_mapping *mapping = &array->resolved[i];
        if (i > 0 && mapping->source_number == mapping[-1].source_number) continue;
        const h5q_array *source =
            array->external_files->open_source(array, mapping->file, mapping->dataset, h5q_clear(&cause));
        goes_on = source ? visit_array(search, source) : can_pass_over(search, &cause);
        if (source) array->external_files->close_source(source);
    }
    return goes_on;
}

h5q_status h5q_each_holding_file(const h5q_object *object, h5q_holding_file_fn *visit, void *context,
                                 h5q_error *error) {
    h5q_error spare;
    file_search search = {.visit = visit, .context = context, .err = h5q_begin(error, &spare)};
    if (object->info.kind == H5Q_DATASET)
        visit_array(&search, &object->array);
    else
        visit_store(&search, object->info.file->space.store);
    return search.err->code;
}
