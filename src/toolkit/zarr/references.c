/* h5q_zarr_references: the groups and variables of netCDF's model, as kerchunk's references of version 1. */
#include "core/format/encoding.h"
#include "core/model/file.h"
#include "core/model/options.h"
#include "toolkit/text/glob.h"
#include "toolkit/zarr/zarr.h"

#include <stdlib.h>

typedef struct {
    h5q_zarr_store store;
    h5q_textbuf document; /* a .zarray or a .zattrs, which becomes a string in the references */
} referrer;

static bool is_excluded(const referrer *r, const char *name, const char *path) {
    for (const char *const *glob = r->store.options->exclude; glob && *glob; glob++)
        if (h5q_fits_glob(*glob, name) || h5q_path_fits_glob(*glob, path, r->store.err)) return true;
    return false;
}

static h5q_json start_document(referrer *r) {
    h5q_json json = {.out = &r->document};
    r->document.size = 0;
    h5q_json_open(&json, NULL, '{');
    return json;
}

static bool end_document(referrer *r, h5q_json *json, const char *name) {
    h5q_json_close(json, '}');
    h5q_json_break_line(&r->store.json);
    h5q_json_string(&r->store.json, h5q_zarr_key(&r->store, name), h5q_text_string(&r->document));
    return h5q_text_is_whole(&r->document, r->store.err);
}

/* Returns the length to go back to. */
static size_t enter(h5q_zarr_store *store, const char *name) {
    size_t outer = store->key_length;
    h5q_zarr_key(store, name);
    h5q_text_char(&store->key, '/');
    store->key_length = store->key.size;
    return outer;
}

/* ---- Variables ---- */

/* kerchunk names a dimension that has no scale after its axis. xarray refuses one name for two lengths, so in
 * such a group we keep netCDF's names. */
static bool has_one_length_per_axis(const netcdf_group *group) {
    const netcdf_dimension *first[H5Q_MAX_RANK] = {0};
    for (size_t i = 0; i < group->variable_count; i++)
        for (unsigned d = 0; d < group->variables[i]->rank; d++) {
            const netcdf_dimension *dimension = group->variables[i]->dimensions[d];
            if (!dimension->is_made_up) continue;
            if (!first[d]) first[d] = dimension;
            if (first[d]->length != dimension->length) return false;
        }
    return true;
}

static bool put_description(referrer *r, h5q_zarr_array *array) {
    h5q_json json = start_document(r);
    h5q_json_numbers(&json, "shape", array->dims, array->variable->rank);
    h5q_json_numbers(&json, "chunks", array->chunk_dims, array->variable->rank);
    if (!h5q_put_zarr_dtype(&json, "dtype", array->info->type, r->store.err)) return false;
    h5q_put_zarr_fill(&json, array);
    h5q_json_string(&json, "order", "C");
    if (!h5q_put_zarr_filters(&json, array, r->store.err)) return false;
    h5q_json_string(&json, "dimension_separator", ".");
    h5q_json_null(&json, "compressor");
    h5q_json_unsigned(&json, "zarr_format", 2);
    return end_document(r, &json, ".zarray");
}

static bool put_variable_attributes(referrer *r, const h5q_zarr_array *array, bool names_by_axis) {
    h5q_json json = start_document(r);
    h5q_json_open(&json, "_ARRAY_DIMENSIONS", '[');
    for (unsigned d = 0; d < array->variable->rank; d++) {
        const netcdf_dimension *dimension = array->variable->dimensions[d];
        if (dimension->is_made_up && names_by_axis)
            h5q_text_printf(h5q_json_value(&json, NULL), "\"phony_dim_%u\"", d);
        else
            h5q_json_string(&json, NULL, dimension->name);
    }
    h5q_json_close(&json, ']');
    return h5q_put_zarr_attributes(&json, array->dataset, r->store.err) && end_document(r, &json, ".zattrs");
}

static bool put_variable(referrer *r, const netcdf_variable *variable, bool names_by_axis) {
    h5q_error *err = r->store.err;
    h5q_object *dataset = h5q_open_object(r->store.file, variable->path, err);
    if (dataset && !h5q_describe(dataset)->shape->is_null) {
        h5q_zarr_array array = {.variable = variable, .dataset = dataset, .info = h5q_describe(dataset)};
        h5q_plan_zarr_array(&r->store, &array);
        size_t outer = enter(&r->store, variable->name);
        if (put_description(r, &array) && put_variable_attributes(r, &array, names_by_axis))
            h5q_put_zarr_chunks(&r->store, &array);
        r->store.key_length = outer;
    }
    h5q_close_object(dataset);
    if (h5q_ok(err)) return h5q_advance(&r->store.progress, 0, err);
    h5q_error cause = *err;
    if (cause.code == H5Q_UNSUPPORTED)
        h5q_set_error(h5q_clear(err), cause.code, cause.offset, "%s; --exclude leaves it out", cause.what);
    h5q_explain(err, "%s", variable->path);
    return false;
}

/* ---- Groups ---- */

/* A link that dangles is left out, as is what has no meaning in netCDF. Damage fails the call. */
static bool check_faults(const referrer *r, const netcdf_group *group) {
    for (size_t i = 0; i < group->fault_count; i++) {
        const netcdf_fault *fault = group->faults[i];
        h5q_error cause = fault->cause;
        if (is_excluded(r, fault->name, fault->name)) continue;
        h5q_explain(&cause, "%s%s%s", group->path, group->parent ? "/" : "", fault->name);
        if (cause.code != H5Q_NOT_FOUND && cause.code != H5Q_UNSUPPORTED) {
            *r->store.err = cause;
            return false;
        }
        h5q_warn_as(&r->store.file->space, cause.code, cause.offset, cause.what);
    }
    return true;
}

static bool put_group(referrer *r, const netcdf_group *group) {
    h5q_error *err = r->store.err;
    h5q_json json = start_document(r);
    h5q_json_unsigned(&json, "zarr_format", 2);
    h5q_object *object = check_faults(r, group) && end_document(r, &json, ".zgroup")
                             ? h5q_open_object(r->store.file, group->path, err)
                             : NULL;
    json = start_document(r);
    if (object && h5q_put_zarr_attributes(&json, object, err)) end_document(r, &json, ".zattrs");
    h5q_close_object(object);

    bool names_by_axis = has_one_length_per_axis(group);
    for (size_t i = 0; i < group->variable_count && h5q_ok(err); i++) {
        const netcdf_variable *variable = group->variables[i];
        if (!is_excluded(r, variable->name, variable->path)) put_variable(r, variable, names_by_axis);
    }
    for (size_t i = 0; i < group->group_count && h5q_ok(err); i++) {
        const netcdf_group *inner = group->groups[i];
        if (is_excluded(r, inner->name, inner->path)) continue;
        size_t outer = enter(&r->store, inner->name);
        put_group(r, inner);
        r->store.key_length = outer;
    }
    return h5q_ok(err);
}

/* ---- The call ---- */

static bool choose_url(h5q_zarr_store *store, const char *given) {
    if (store->file->space.has_driver)
        return h5q_fail(store->err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "references cannot point into a family or split files");
    const char *name = given ? given : h5q_describe_file(store->file)->absolute_name;
    if (h5q_require(store->err, name && *name, "the file has no name, so the references need a URL"))
        store->url = h5q_format(store->err, "%s", name);
    if (!store->url) return false;
    h5q_hide_secrets(store->url);
    h5q_json_string(&(h5q_json){.out = &store->quoted_url}, NULL, store->url);
    return true;
}

char *h5q_zarr_references(const h5q_object *group, const h5q_zarr_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_zarr_options full;
    if (!h5q_copy_sized(options, &full, sizeof full, err)) return NULL;
    h5q_file *file = h5q_describe(group)->file;
    h5q_textbuf out = {0};
    referrer r = {.store = {.file = file,
                            .options = &full,
                            .json.out = &out,
                            .err = err,
                            .progress = {.tell = full.progress,
                                         .context = full.context,
                                         .total = h5q_describe_file(file)->size}}};
    netcdf_model *model = choose_url(&r.store, full.url) ? h5q_netcdf_read_model(file, err) : NULL;
    const netcdf_group *top = model ? h5q_netcdf_group_of(model, group) : NULL;
    if (model && h5q_require(err, top, "references describe a group, such as /")) {
        h5q_json_open(&r.store.json, NULL, '{');
        h5q_json_unsigned(&r.store.json, "version", 1);
        h5q_json_open(&r.store.json, "refs", '{');
        put_group(&r, top);
        h5q_text_add(&out, "\n}}\n");
        h5q_text_string(&out);
    }
    bool is_whole = h5q_ok(err) && h5q_text_is_whole(&out, err) && h5q_text_is_whole(&r.store.key, err);
    h5q_netcdf_free_model(model);
    h5q_text_free(&r.document);
    h5q_text_free(&r.store.key);
    free(r.store.url);
    h5q_text_free(&r.store.quoted_url);
    if (!is_whole) h5q_text_free(&out);
    return is_whole ? out.data : NULL;
}
