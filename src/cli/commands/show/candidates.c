#include "cli/commands/show/candidates.h"

#include "cli/input/array_walk.h"
#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/model/path_names.h"
#include "toolkit/decode/nexus/nexus.h"
#include "toolkit/text/element.h"
#include "toolkit/text/printable.h"
#include "toolkit/text/type_summary.h"

#include <stdlib.h>

enum { WIDEST_PATHS = 48, FEWEST_LISTED = 10, LINES_BESIDE_LIST = 4 };

typedef struct {
    h5q_textbuf path, summary;
    bool is_coordinate; /* it only labels other arrays, or gives the bounds of a coordinate */
} candidate;

typedef struct {
    h5q_vector candidates;
    h5q_vector label_paths; /* of text: arrays that others have named as coordinates or bounds */
} search;

static bool can_be_drawn(const data_view *array) {
    if (array->shape.elements < 2) return false;
    const h5q_type *type = array->type;
    for (size_t i = 0; type->type_class == H5Q_COMPOUND && i < type->member_count; i++)
        if (h5q_is_numeric(type->members[i].type)) return true;
    return h5q_is_numeric(type);
}

static h5q_textbuf *add_label_path(search *s) {
    h5q_textbuf *path = must_push(&s->label_paths, sizeof *path);
    *path = (h5q_textbuf){0};
    return path;
}

/* Returns whether the array is the coordinate of its own dimension. */
static bool note_labels(search *s, const data_view *array) {
    for (size_t i = 0; i < array->coordinate_count; i++)
        h5q_text_add(add_label_path(s), array->coordinates[i].path);
    const char *name = h5q_last_name(array->path);
    char *bounds = array->convention ? h5q_read_string_attribute(array->object, "bounds", NULL) : NULL;
    if (bounds) h5q_text_printf(add_label_path(s), "%.*s%s", (int)(name - array->path), array->path, bounds);
    free(bounds);
    return array->shape.rank == 1 && array->dimension_names[0] &&
           strcmp(array->dimension_names[0], name) == 0;
}

static bool consider(void *context, const data_view *array, const char *path) {
    (void)path;
    search *s = context;
    bool is_coordinate = note_labels(s, array);
    if (!can_be_drawn(array) || array->is_referred) return true;
    candidate *c = must_push(&s->candidates, sizeof *c);
    *c = (candidate){.is_coordinate = is_coordinate};
    h5q_text_add(&c->path, array->path);
    h5q_append_shape_summary(&c->summary, &array->shape);
    h5q_text_spaces(&c->summary, 2);
    array->clock ? h5q_text_add(&c->summary, "time") : h5q_append_brief_type(&c->summary, array->type);
    if (array->units && !array->clock) {
        h5q_text_add(&c->summary, "  [");
        h5q_append_printable(&c->summary, array->units);
        h5q_text_char(&c->summary, ']');
    }
    return true;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const h5q_textbuf *)a)->data, ((const h5q_textbuf *)b)->data);
}

static void free_candidate(candidate *c) {
    h5q_text_free(&c->path);
    h5q_text_free(&c->summary);
}

/* Coordinates stay only if there is nothing else. */
static void drop_coordinates(search *s) {
    candidate *all = s->candidates.items;
    h5q_textbuf *paths = s->label_paths.items;
    size_t path_count = s->label_paths.count, data_count = 0;
    for (size_t i = 0; i < path_count; i++) h5q_text_string(&paths[i]);
    if (path_count) qsort(paths, path_count, sizeof *paths, compare_texts);
    for (candidate *c = all; c < all + s->candidates.count; c++) {
        h5q_text_string(&c->path);
        c->is_coordinate |= path_count && bsearch(&c->path, paths, path_count, sizeof *paths, compare_texts);
        data_count += !c->is_coordinate;
    }
    if (!data_count) return;
    for (size_t i = 0, kept = 0; i < s->candidates.count; i++) {
        if (all[i].is_coordinate)
            free_candidate(&all[i]);
        else
            all[kept++] = all[i];
    }
    s->candidates.count = data_count;
}

static void list_candidates(const search *s, const terminal *to, h5q_textbuf *out) {
    const candidate *all = s->candidates.items;
    size_t count = s->candidates.count, widest = 0;
    if (to->is_terminal)
        count = h5q_min(count, h5q_max(to->height, FEWEST_LISTED + LINES_BESIDE_LIST) - LINES_BESIDE_LIST);
    for (size_t i = 0; i < count; i++) widest = h5q_max(widest, h5q_min(all[i].path.size, WIDEST_PATHS));
    for (size_t i = 0; i < count; i++) {
        size_t start = out->size;
        h5q_append_printable(out, all[i].path.data);
        h5q_text_spaces(out,
                        2 + widest - h5q_min(display_width(out->data + start, out->size - start), widest));
        h5q_text_append(out, all[i].summary.data, all[i].summary.size);
        h5q_text_char(out, '\n');
    }
    if (count < s->candidates.count)
        h5q_text_printf(out, "... %zu more (a pipe gets them all)\n", s->candidates.count - count);
}

static data_view *open_path(decoding *d, const char *path) {
    h5q_error error;
    data_view *view = h5q_open_view_at(d->viewer, path, &error);
    if (!view) report_error(d->reporter, path, &error);
    return view;
}

static data_view *open_only_candidate(decoding *d, const data_view *group, const terminal *to, output *out) {
    search s = {0};
    walk_arrays(d, group, group->path, &(array_visitor){.visit = consider, .context = &s});
    if (s.candidates.count) drop_coordinates(&s);
    candidate *all = s.candidates.items;
    data_view *only = NULL;
    if (s.candidates.count == 1) {
        only = open_path(d, all->path.data);
    } else if (s.candidates.count) {
        list_candidates(&s, to, &out->buffer);
        output_flush(out);
        complain("%s: %zu datasets could be drawn; give the PATH of one", d->reporter->file,
                 s.candidates.count);
    } else {
        complain("%s: %s: has no dataset of several numbers to draw", d->reporter->file, group->path);
    }
    for (size_t i = 0; i < s.candidates.count; i++) free_candidate(&all[i]);
    for (size_t i = 0; i < s.label_paths.count; i++) h5q_text_free((h5q_textbuf *)s.label_paths.items + i);
    h5q_vector_free(&s.candidates);
    h5q_vector_free(&s.label_paths);
    return only;
}

data_view *open_default_array(decoding *d, const data_view *group, const terminal *to, output *out) {
    h5q_error error;
    h5q_clear(&error);
    char *path =
        group->kind == VIEW_GROUP ? h5q_nexus_default_plot(group->object, group->path, &error) : NULL;
    if (!h5q_ok(&error)) report_error(d->reporter, group->path, &error);
    data_view *view = path ? open_path(d, path) : open_only_candidate(d, group, to, out);
    free(path);
    return view;
}
