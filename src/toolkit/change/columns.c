#include "toolkit/change/columns.h"

#include "h5quill_edit.h"
#include "toolkit/copy/data_frames.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    h5q_object *group; /* NULL if there is none at the path */
    h5q_data_frame frame;
    h5q_arena arena;
} open_frame;

/* True if the link's group is a data frame. Close it in any case. */
static bool open_frame_of(h5q_file *file, const h5q_link_path *link, open_frame *f, h5q_error *err) {
    *f = (open_frame){.group = h5q_open_object(file, link->group_path, NULL), .arena.budget = UINT64_MAX};
    return f->group && h5q_read_data_frame(f->group, &f->arena, &f->frame, err) && f->frame.index;
}

static bool close_frame(open_frame *f, const h5q_link_path *link, h5q_error *err) {
    h5q_close_object(f->group);
    h5q_arena_free(&f->arena);
    if (!h5q_ok(err)) h5q_explain(err, "%s", link->path);
    return h5q_ok(err);
}

static bool lists(const h5q_data_frame *frame, const char *name) {
    for (size_t i = 0; i < frame->column_count; i++)
        if (strcmp(frame->columns[i], name) == 0) return true;
    return false;
}

/* Store the list with `added` in the place of `removed`. Either may be NULL; a name that is only added goes
 * last. */
static bool store_list(open_frame *f, const char *removed, const char *added, h5q_error *err) {
    h5q_text *names = h5q_arena_array(&f->arena, f->frame.column_count + 1, sizeof *names, err);
    if (!names) return false;
    uint64_t count = 0;
    for (size_t i = 0; i < f->frame.column_count; i++) {
        const char *name = f->frame.columns[i];
        if (removed && strcmp(name, removed) == 0)
            name = added;
        else if (added && strcmp(name, added) == 0)
            name = NULL;
        if (name) names[count++] = (h5q_text){name, strlen(name)};
    }
    if (!removed) names[count++] = (h5q_text){added, strlen(added)};
    const h5q_type *type = h5q_type_of(H5Q_TEXT);
    h5q_source source = {
        .size = sizeof source, .type = type, .buffer = names, .buffer_size = count * sizeof *names};
    return h5q_set_attribute(f->group, H5Q_COLUMN_LIST, type, &(h5q_shape){.rank = 1, .dims = &count},
                             &source, err) == H5Q_OK;
}

bool h5q_unlist_column(h5q_file *file, const h5q_link_path *link, h5q_error *err) {
    open_frame f;
    bool is_frame = open_frame_of(file, link, &f, err);
    if (f.group && h5q_ok(err) && h5q_check_link_is_optional(f.group, link->name, err) && is_frame &&
        lists(&f.frame, link->name))
        store_list(&f, link->name, NULL, err);
    return close_frame(&f, link, err);
}

/* A column is an array of one dimension, or a group that keeps one under one of these names. UINT64_MAX for
 * anything else. */
static uint64_t count_rows(const h5q_object *group, const char *name) {
    h5q_object *column = h5q_open_relative(group, name, NULL);
    if (column && h5q_describe(column)->kind == H5Q_GROUP) {
        h5q_object *part = h5q_open_relative(column, "codes", NULL);
        if (!part) part = h5q_open_relative(column, "values", NULL);
        h5q_close_object(column);
        column = part;
    }
    const h5q_shape *shape = column ? h5q_describe(column)->shape : NULL;
    uint64_t rows = shape && shape->rank == 1 ? shape->dims[0] : UINT64_MAX;
    h5q_close_object(column);
    return rows;
}

bool h5q_list_column(h5q_file *file, const h5q_link_path *link, h5q_error *err) {
    open_frame f;
    if (!open_frame_of(file, link, &f, err) || strcmp(link->name, H5Q_OLD_CATEGORIES) == 0)
        return close_frame(&f, link, err);
    bool is_index = strcmp(link->name, f.frame.index) == 0;
    const char *other = is_index && f.frame.column_count ? f.frame.columns[0] : f.frame.index;
    uint64_t rows = count_rows(f.group, other);
    if (count_rows(f.group, link->name) != rows)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "it would lie in an AnnData data frame of %" PRIu64
                      " rows, but is no column of that length",
                      rows);
    else if (!is_index && !lists(&f.frame, link->name))
        store_list(&f, NULL, link->name, err);
    return close_frame(&f, link, err);
}

bool h5q_rename_column(h5q_file *file, const h5q_link_path *link, const char *new_name, h5q_error *err) {
    open_frame f;
    if (open_frame_of(file, link, &f, err)) {
        if (strcmp(link->name, f.frame.index) == 0)
            h5q_set_string_attribute(f.group, H5Q_INDEX_ATTRIBUTE, new_name, err);
        if (h5q_ok(err) && lists(&f.frame, link->name)) store_list(&f, link->name, new_name, err);
    } else if (f.group && h5q_ok(err)) {
        h5q_check_link_is_optional(f.group, link->name, err);
    }
    return close_frame(&f, link, err);
}

bool h5q_is_one_value(const h5q_object *group) {
    char *encoding = h5q_read_string_attribute(group, "encoding-type", NULL);
    bool is_one = encoding && strcmp(encoding, "anndata") != 0 && strcmp(encoding, "dict") != 0;
    free(encoding);
    return is_one;
}

bool h5q_is_column_record(const h5q_object *owner, const char *name) {
    return (strcmp(name, H5Q_COLUMN_LIST) == 0 || strcmp(name, H5Q_INDEX_ATTRIBUTE) == 0) &&
           h5q_is_one_value(owner);
}
