/* The listing for programs: a flat list with one object on each line, as docs/commands.md describes. */
#include "cli/commands/ls/storage.h"
#include "cli/commands/ls/usage.h"
#include "cli/text/memory.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

typedef struct {
    renderer renderer;
    listing *listing;
    h5q_json json;
    h5q_textbuf scratch;
} json_renderer;

static void put_scratch(json_renderer *j, const char *key) {
    h5q_json_string(&j->json, key, h5q_text_string(&j->scratch));
    j->scratch.size = 0;
}

static void put_if_known(json_renderer *j, const char *key, uint64_t number, bool is_known) {
    if (is_known)
        h5q_json_unsigned(&j->json, key, number);
    else
        h5q_json_null(&j->json, key);
}

static void put_type(json_renderer *j, const h5q_type *type) {
    h5q_append_type_summary(&j->scratch, type);
    put_scratch(j, "type");
    if (type->type_class != H5Q_COMPOUND) return;
    h5q_json_open(&j->json, "fields", '[');
    for (size_t i = 0; i < type->member_count; i++) h5q_json_string(&j->json, NULL, type->members[i].name);
    h5q_json_close(&j->json, ']');
}

static void put_filters(json_renderer *j, const h5q_storage *storage) {
    h5q_json_open(&j->json, "filters", '[');
    for (size_t n = 0; n < storage->filter_count; n++) {
        const h5q_filter *f = &storage->filters[n];
        h5q_json_open(&j->json, NULL, '{');
        h5q_json_unsigned(&j->json, "id", f->id);
        append_filter_name(&j->scratch, f);
        put_scratch(j, "name");
        h5q_json_open(&j->json, "values", '[');
        for (size_t i = 0; i < f->value_count; i++) h5q_json_unsigned(&j->json, NULL, f->values[i]);
        h5q_json_close(&j->json, ']');
        h5q_json_close(&j->json, '}');
    }
    h5q_json_close(&j->json, ']');
}

static void put_dataset(json_renderer *j, const ls_item *it) {
    const h5q_shape *shape = it->info->shape;
    const h5q_storage *storage = it->info->storage;
    h5q_json_shape(&j->json, "shape", shape);
    h5q_json_shape(&j->json, "max_shape",
                   &(h5q_shape){.is_null = shape->is_null, .rank = shape->rank, .dims = shape->max_dims});
    h5q_json_unsigned(&j->json, "size", logical_size(it->info));
    footprint stored = footprint_of(j->listing, it);
    put_if_known(j, "stored_size", stored.bytes, stored.is_known);
    h5q_json_bool(&j->json, "omits_variable_length", has_data_outside(it->info));
    h5q_json_string(&j->json, "layout", layout_name(storage));
    if (storage->layout == H5Q_CHUNKED && !shape->is_null)
        h5q_json_numbers(&j->json, "chunks", storage->chunk_dims, shape->rank);
    else
        h5q_json_null(&j->json, "chunks");
    put_filters(j, storage);
    if (stored.ratio > 0)
        h5q_append_json_double(h5q_json_value(&j->json, "ratio"), stored.ratio);
    else
        h5q_json_null(&j->json, "ratio");
    if (!j->listing->settings->storage || storage->layout != H5Q_CHUNKED) return;
    put_if_known(j, "chunks_written", stored.chunks, stored.is_known);
    h5q_json_unsigned(&j->json, "chunks_possible", possible_chunks(it->info));
}

static void put_attribute(void *context, const char *name, const h5q_info *info, const h5q_textbuf *value) {
    json_renderer *j = context;
    h5q_json_open(&j->json, name, '{');
    put_type(j, info->type);
    h5q_json_shape(&j->json, "shape", info->shape);
    if (value) h5q_text_join(h5q_json_value(&j->json, "value"), value);
    h5q_json_close(&j->json, '}');
}

static void put_decoded(json_renderer *j, const data_view *decoded) {
    h5q_json_open(&j->json, "decoded", '{');
    h5q_json_string(&j->json, "convention", decoded->convention);
    h5q_json_string(&j->json, "class", decoded->class_name);
    if (decoded->kind != VIEW_GROUP && decoded->kind != VIEW_UNKNOWN) {
        append_decoded_type(&j->scratch, decoded, true);
        put_scratch(j, "type");
        h5q_json_shape(&j->json, "shape", &decoded->shape);
    }
    if (decoded->kind == VIEW_ARRAY) {
        h5q_json_open(&j->json, "dimensions", '[');
        for (unsigned d = 0; d < decoded->shape.rank; d++)
            h5q_json_string(&j->json, NULL, decoded->dimension_names[d]);
        h5q_json_close(&j->json, ']');
        h5q_json_string(&j->json, "units", decoded->units);
        h5q_json_string(&j->json, "calendar",
                        decoded->clock ? h5q_cf_calendar_name(decoded->clock->calendar) : NULL);
    }
    h5q_json_close(&j->json, '}');
}

static void put_object(json_renderer *j, const ls_item *it) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    h5q_json_string(&j->json, "kind", kinds[it->info->kind]);
    if (it->same_as) h5q_json_string(&j->json, "same_as", it->same_as);
    if (it->info->type)
        put_type(j, it->info->type);
    else
        h5q_json_unsigned(&j->json, "items", it->link_count);
    if (it->info->kind == H5Q_GROUP && j->listing->usage)
        h5q_json_unsigned(&j->json, "stored_size",
                          h5q_map_get(&j->listing->usage->group_totals, 0, it->info->address));
    if (it->info->kind == H5Q_DATASET) put_dataset(j, it);
    if (it->decoded) put_decoded(j, it->decoded);
    if (!j->listing->settings->attributes) return;
    h5q_json_open(&j->json, "attributes", '{');
    each_attribute(j->listing, it, put_attribute, j);
    h5q_json_close(&j->json, '}');
}

static void put_link(json_renderer *j, const ls_item *it) {
    static const char *const kinds[] = {
        [H5Q_SOFT_LINK] = "soft_link", [H5Q_EXTERNAL_LINK] = "external_link", [H5Q_USER_LINK] = "user_link"};
    const h5q_entry *link = it->visit->link;
    h5q_json_string(&j->json, "kind", kinds[link->link]);
    if (link->link == H5Q_EXTERNAL_LINK) h5q_json_string(&j->json, "file", link->target_file);
    if (link->link == H5Q_USER_LINK)
        h5q_json_unsigned(&j->json, "class", link->user_class);
    else
        h5q_json_string(&j->json, "target", link->target);
    if (link->link == H5Q_SOFT_LINK) h5q_json_bool(&j->json, "dangling", it->is_dangling);
}

static void show(renderer *r, const ls_item *it) {
    json_renderer *j = (json_renderer *)r;
    h5q_json_break_line(&j->json);
    h5q_json_open(&j->json, NULL, '{');
    h5q_json_string(&j->json, "path", it->visit->path);
    if (it->visit->escaped_path != it->visit->path)
        h5q_json_string(&j->json, "escaped_path", it->visit->escaped_path);
    if (it->info)
        put_object(j, it);
    else
        put_link(j, it);
    h5q_json_close(&j->json, '}');
    output_poll(j->listing->out);
}

static void close_json_renderer(renderer *r) {
    json_renderer *j = (json_renderer *)r;
    h5q_json_break_line(&j->json);
    h5q_json_close(&j->json, ']');
    if (j->listing->usage) write_json_usage(&j->json, j->listing->usage, j->listing->reporter->file);
    h5q_json_close(&j->json, '}');
    h5q_text_char(j->json.out, '\n');
    h5q_text_free(&j->scratch);
    free(j);
}

renderer *open_json_renderer(listing *l) {
    json_renderer *j = must_allocate(1, sizeof *j);
    *j = (json_renderer){.renderer = {show, NULL, close_json_renderer},
                         .listing = l,
                         .json = {.out = &l->out->buffer, .is_spaced = true}};
    h5q_json_open(&j->json, NULL, '{');
    h5q_json_string(&j->json, "file", l->reporter->file);
    h5q_json_open(&j->json, "objects", '[');
    return &j->renderer;
}
