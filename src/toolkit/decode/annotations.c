#include "toolkit/decode/annotations.h"

#include "core/model/path_names.h"
#include "toolkit/decode/convention.h"

#include <stdlib.h>
#include <string.h>

static const char *keep(h5q_arena *arena, const char *text, h5q_error *err) {
    return text ? h5q_arena_copy(arena, text, strlen(text), err) : NULL;
}

static void add_columns(const data_view *table, const unsigned *axis, h5q_arena *arena, h5q_vector *all,
                        h5q_error *err) {
    const char *table_path = keep(arena, table->path, err);
    for (size_t i = 0; i < table->member_count && h5q_ok(err); i++) {
        char *path = h5q_member_path(table->path, table->member_names[i], err);
        view_coordinate column = {.name = keep(arena, table->member_names[i], err),
                                  .path = keep(arena, path, err),
                                  .rank = 1,
                                  .axes = axis,
                                  .table = table_path,
                                  .column = i};
        free(path);
        h5q_vector_add(all, &column, sizeof column, err);
    }
}

bool h5q_list_annotations(const data_view *view, h5q_arena *arena, annotation_list *list, h5q_error *err) {
    static const unsigned axes[ANNOTATED_DIMENSIONS] = {0, 1};
    h5q_vector all = {0};
    for (unsigned d = 0; d < ANNOTATED_DIMENSIONS && d < view->shape.rank; d++) {
        if (!view->annotations[d]) continue;
        h5q_error ignored;
        data_view *table = h5q_open_view_at(view->recipe->viewer, view->annotations[d], &ignored);
        if (table && h5q_tabulate_view(table, &ignored) && table->kind == VIEW_TABLE)
            add_columns(table, &axes[d], arena, &all, err);
        h5q_close_view(table);
    }
    view_coordinate *items = h5q_arena_array(arena, all.count, sizeof *items, err);
    if (items && all.count) memcpy(items, all.items, all.count * sizeof *items);
    *list = (annotation_list){items, h5q_ok(err) ? all.count : 0};
    h5q_vector_free(&all);
    return h5q_ok(err);
}

/* A table's own dimension has no name, and goes by that of the table. */
static const char *name_of_dimension(const data_view *view, const view_coordinate *column) {
    const char *name = view->dimension_names[column->axes[0]];
    return name ? name : h5q_last_name(column->table);
}

static const view_coordinate *find_qualified(const data_view *view, annotation_list list, const char *name) {
    for (const view_coordinate *c = list.items; c < list.items + list.count; c++) {
        const char *dimension = name_of_dimension(view, c);
        size_t length = strlen(dimension);
        if (strncmp(name, dimension, length) != 0) continue;
        bool is_index = !name[length] && c->column == 0;
        if (is_index || (name[length] == '.' && strcmp(name + length + 1, c->name) == 0)) return c;
    }
    return NULL;
}

const view_coordinate *h5q_find_annotation(const data_view *view, annotation_list list, const char *name,
                                           h5q_error *err) {
    const view_coordinate *found = NULL;
    for (const view_coordinate *c = list.items; c < list.items + list.count; c++) {
        if (strcmp(c->name, name) != 0) continue;
        /* In a matrix of pairs, a column of the one table means the rows. */
        if (found && strcmp(found->table, c->table) == 0) continue;
        if (found) {
            h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS,
                          "two tables have that column; expected %s.%s or %s.%s",
                          name_of_dimension(view, found), name, name_of_dimension(view, c), name);
            return NULL;
        }
        found = c;
    }
    return found ? found : find_qualified(view, list, name);
}
