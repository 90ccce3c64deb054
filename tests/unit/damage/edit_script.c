#include "edit_script.h"

#include <stdio.h>
#include <string.h>

enum { COLUMNS = 4, MANY = 12 };

#define DIMS(...) ((const uint64_t[]){__VA_ARGS__})

static bool append_rows(const h5q_object *root, const char *path, size_t rows, int32_t first, h5q_error *e) {
    int32_t values[MANY * COLUMNS];
    for (size_t i = 0; i < rows * COLUMNS; i++) values[i] = first + (int32_t)i;
    h5q_source source = {sizeof source, h5q_type_of(H5Q_INT32), values, rows * COLUMNS * sizeof *values,
                         false};
    h5q_object *dataset = h5q_open_relative(root, path, e);
    bool is_done = dataset && h5q_append(dataset, &source, e) == H5Q_OK;
    h5q_close_object(dataset);
    return is_done;
}

static bool make_table(const h5q_object *root, const char *path, size_t filter_count, h5q_error *e) {
    const h5q_filter filters[] = {{.id = 2}, {.id = 1, .value_count = 1, .values = (uint32_t[]){4}}};
    h5q_new_object table = {
        .size = sizeof table,
        .kind = H5Q_DATASET,
        .type = h5q_type_of(H5Q_INT16),
        .shape = &(h5q_shape){.rank = 2, .dims = DIMS(0, COLUMNS), .max_dims = DIMS(H5Q_UNLIMITED, COLUMNS)},
        .storage = &(h5q_storage){.layout = H5Q_CHUNKED,
                                  .chunk_dims = DIMS(2, 3),
                                  .filters = filters,
                                  .filter_count = filter_count}};
    h5q_object *dataset = h5q_make_object(root, path, &table, e);
    h5q_close_object(dataset);
    return dataset && append_rows(root, path, 3, 0, e);
}

static bool write_words(const h5q_object *root, const char *word, bool is_new, h5q_error *e) {
    const h5q_type text = h5q_string_type(0);
    const h5q_text words[] = {{word, strlen(word)}, {"and", 3}, {word, 2}};
    h5q_object *dataset =
        is_new ? h5q_make_dataset(root, "new/words", &text, &(h5q_shape){.rank = 1, .dims = DIMS(3)}, NULL, e)
               : h5q_open_relative(root, "new/words", e);
    bool is_done = dataset && h5q_write(dataset, NULL, H5Q_TEXT, words, sizeof words, e) == H5Q_OK;
    h5q_close_object(dataset);
    return is_done;
}

/* So many links and attributes no longer fit in a header. */
static bool add_many(const h5q_object *root, h5q_error *e) {
    h5q_object *group = h5q_open_relative(root, "new", e);
    bool is_done = group;
    for (int i = 0; is_done && i < MANY; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %d", i);
        h5q_entry link = {.name = name, .link = H5Q_SOFT_LINK, .target = "/nowhere"};
        is_done =
            h5q_set_string_attribute(group, name, name, e) == H5Q_OK &&
            h5q_make_link(group, &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &link}, e) == H5Q_OK;
    }
    h5q_close_object(group);
    return is_done;
}

static bool remove_some(const h5q_object *root, h5q_error *e) {
    h5q_object *group = h5q_open_relative(root, "new", e);
    h5q_object *table = group ? h5q_open_relative(group, "plain", e) : NULL;
    bool is_done = table && h5q_resize(table, DIMS(3, COLUMNS - 1), e) == H5Q_OK &&
                   h5q_delete_attribute(group, "name 3", e) == H5Q_OK &&
                   h5q_rename_attribute(group, "name 4", "four", e) == H5Q_OK &&
                   h5q_unlink(group, "name 5", e) == H5Q_OK;
    h5q_close_object(table);
    h5q_close_object(group);
    return is_done;
}

bool make_changes(h5q_file *file, unsigned commit, h5q_error *e) {
    const h5q_object *root = h5q_root(file);
    switch (commit) {
    case 0:
        return make_table(root, "new/packed", 2, e) && make_table(root, "new/plain", 0, e) &&
               write_words(root, "first", true, e) &&
               h5q_set_string_attribute(root, "state", "begun", e) == H5Q_OK;
    case 1:
        return append_rows(root, "new/packed", MANY, 100, e) && append_rows(root, "new/plain", 4, 200, e) &&
               add_many(root, e);
    case 2:
        return write_words(root, "second", false, e) && remove_some(root, e) &&
               h5q_move(root, "new/packed", "newer/packed", e) == H5Q_OK;
    default:
        return h5q_unlink(root, "new", e) == H5Q_OK && append_rows(root, "newer/packed", 1, 300, e) &&
               h5q_set_string_attribute(root, "state", "done", e) == H5Q_OK;
    }
}
