/* The listing for programs: a flat list with one object on each line, as docs/commands.md describes. */
#include "cli/commands/ls/storage.h"
#include "cli/commands/ls/usage.h"
#include "cli/report/type_summary.h"
#include "cli/text/memory.h"
#include "toolkit/text/json/string.h"

#include <stdlib.h>

typedef struct {
    view view;
    listing *listing;
    h5q_textbuf *out;
    h5q_textbuf scratch;
    bool is_first; /* nothing is in the innermost open list or object yet */
} json_view;

static void start_item(json_view *j) {
    if (!j->is_first) h5q_text_add(j->out, ", ");
    j->is_first = false;
}

/* `key` is NULL in a list. */
static void put_key(json_view *j, const char *key) {
    start_item(j);
    if (!key) return;
    h5q_append_json_string(j->out, key);
    h5q_text_add(j->out, ": ");
}

static void open_with(json_view *j, const char *key, char bracket) {
    put_key(j, key);
    h5q_text_char(j->out, bracket);
    j->is_first = true;
}

static void close_with(json_view *j, char bracket) {
    h5q_text_char(j->out, bracket);
    j->is_first = false;
}

static void put_word(json_view *j, const char *key, const char *word) {
    put_key(j, key);
    h5q_text_add(j->out, word);
}

static void put_string(json_view *j, const char *key, const char *string) {
    put_key(j, key);
    h5q_append_json_string(j->out, string);
}

static void put_scratch(json_view *j, const char *key) {
    put_string(j, key, h5q_text_string(&j->scratch));
    j->scratch.size = 0;
}

static void put_number(json_view *j, const char *key, uint64_t number) {
    put_key(j, key);
    h5q_text_unsigned(j->out, number);
}

static void put_dims(json_view *j, const char *key, const uint64_t *dims, const h5q_shape *shape) {
    if (shape->is_null) {
        put_word(j, key, "null");
        return;
    }
    open_with(j, key, '[');
    for (unsigned d = 0; d < shape->rank; d++)
        dims[d] == H5Q_UNLIMITED ? put_word(j, NULL, "null") : put_number(j, NULL, dims[d]);
    close_with(j, ']');
}

static void put_type(json_view *j, const h5q_type *type) {
    append_type_summary(&j->scratch, type);
    put_scratch(j, "type");
    if (type->type_class != H5Q_COMPOUND) return;
    open_with(j, "fields", '[');
    for (size_t i = 0; i < type->member_count; i++) put_string(j, NULL, type->members[i].name);
    close_with(j, ']');
}

static void put_filters(json_view *j, const h5q_storage *storage) {
    open_with(j, "filters", '[');
    for (size_t n = 0; n < storage->filter_count; n++) {
        const h5q_filter *f = &storage->filters[n];
        open_with(j, NULL, '{');
        put_number(j, "id", f->id);
        append_filter_name(&j->scratch, f);
        put_scratch(j, "name");
        open_with(j, "values", '[');
        for (size_t i = 0; i < f->value_count; i++) put_number(j, NULL, f->values[i]);
        close_with(j, ']');
        close_with(j, '}');
    }
    close_with(j, ']');
}

static void put_dataset(json_view *j, const ls_item *it) {
    const h5q_shape *shape = it->info->shape;
    const h5q_storage *storage = it->info->storage;
    put_dims(j, "shape", shape->dims, shape);
    put_dims(j, "max_shape", shape->max_dims, shape);
    put_number(j, "size", logical_size(it->info));
    footprint stored = footprint_of(j->listing, it);
    stored.is_known ? put_number(j, "stored_size", stored.bytes) : put_word(j, "stored_size", "null");
    put_word(j, "omits_variable_length", has_data_outside(it->info) ? "true" : "false");
    put_string(j, "layout", layout_name(storage));
    storage->layout == H5Q_CHUNKED ? put_dims(j, "chunks", storage->chunk_dims, shape)
                                   : put_word(j, "chunks", "null");
    put_filters(j, storage);
    put_key(j, "ratio");
    stored.ratio > 0 ? h5q_append_json_double(j->out, stored.ratio) : h5q_text_add(j->out, "null");
    if (!j->listing->settings->storage || storage->layout != H5Q_CHUNKED) return;
    stored.is_known ? put_number(j, "chunks_written", stored.chunks) : put_word(j, "chunks_written", "null");
    put_number(j, "chunks_possible", possible_chunks(it->info));
}

static void put_attribute(void *context, const char *name, const h5q_info *info, const h5q_textbuf *value) {
    json_view *j = context;
    open_with(j, name, '{');
    put_type(j, info->type);
    put_dims(j, "shape", info->shape->dims, info->shape);
    if (value) {
        put_key(j, "value");
        h5q_text_append(j->out, value->data, value->size);
    }
    close_with(j, '}');
}

static void put_string_or_null(json_view *j, const char *key, const char *string) {
    string ? put_string(j, key, string) : put_word(j, key, "null");
}

static void put_decoded(json_view *j, const data_view *decoded) {
    open_with(j, "decoded", '{');
    put_string(j, "convention", decoded->convention);
    put_string_or_null(j, "class", decoded->class_name);
    if (decoded->kind != VIEW_GROUP && decoded->kind != VIEW_UNKNOWN) {
        append_decoded_type(&j->scratch, decoded, true);
        put_scratch(j, "type");
        put_dims(j, "shape", decoded->shape.dims, &decoded->shape);
    }
    if (decoded->kind == VIEW_ARRAY) {
        open_with(j, "dimensions", '[');
        for (unsigned d = 0; d < decoded->shape.rank; d++)
            put_string_or_null(j, NULL, decoded->dimension_names[d]);
        close_with(j, ']');
        put_string_or_null(j, "units", decoded->units);
        put_string_or_null(j, "calendar", decoded->clock ? cf_calendar_name(decoded->clock->calendar) : NULL);
    }
    close_with(j, '}');
}

static void put_object(json_view *j, const ls_item *it) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "group", [H5Q_DATASET] = "dataset", [H5Q_DATATYPE] = "datatype"};
    put_string(j, "kind", kinds[it->info->kind]);
    if (it->same_as) put_string(j, "same_as", it->same_as);
    it->info->type ? put_type(j, it->info->type) : put_number(j, "items", it->link_count);
    if (it->info->kind == H5Q_DATASET) put_dataset(j, it);
    if (it->decoded) put_decoded(j, it->decoded);
    if (!j->listing->settings->attributes) return;
    open_with(j, "attributes", '{');
    each_attribute(j->listing, it, put_attribute, j);
    close_with(j, '}');
}

static void put_link(json_view *j, const ls_item *it) {
    static const char *const kinds[] = {
        [H5Q_SOFT_LINK] = "soft_link", [H5Q_EXTERNAL_LINK] = "external_link", [H5Q_USER_LINK] = "user_link"};
    const h5q_entry *link = it->visit->link;
    put_string(j, "kind", kinds[link->link]);
    if (link->link == H5Q_EXTERNAL_LINK) put_string(j, "file", link->target_file);
    link->link == H5Q_USER_LINK ? put_number(j, "class", link->user_class)
                                : put_string(j, "target", link->target);
    if (link->link == H5Q_SOFT_LINK) put_word(j, "dangling", it->is_dangling ? "true" : "false");
}

static void show(view *v, const ls_item *it) {
    json_view *j = (json_view *)v;
    h5q_text_add(j->out, it->visit->depth ? ",\n {" : "\n {");
    j->is_first = true;
    put_string(j, "path", it->visit->path);
    if (it->visit->escaped_path != it->visit->path) put_string(j, "escaped_path", it->visit->escaped_path);
    it->info ? put_object(j, it) : put_link(j, it);
    close_with(j, '}');
    output_poll(j->listing->out);
}

static void close_json_view(view *v) {
    json_view *j = (json_view *)v;
    h5q_text_add(j->out, "\n]");
    if (j->listing->usage) {
        h5q_text_add(j->out, ", \"storage\": ");
        append_json_usage(j->out, j->listing->usage, j->listing->reporter->file);
    }
    h5q_text_add(j->out, "}\n");
    h5q_text_free(&j->scratch);
    free(j);
}

view *open_json_view(listing *l) {
    json_view *j = must_allocate(1, sizeof *j);
    *j = (json_view){
        .view = {show, NULL, close_json_view}, .listing = l, .out = &l->out->buffer, .is_first = true};
    open_with(j, NULL, '{');
    put_string(j, "file", l->reporter->file);
    open_with(j, "objects", '[');
    return &j->view;
}
