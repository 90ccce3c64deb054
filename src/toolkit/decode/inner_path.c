#include "toolkit/decode/inner_path.h"

#include "core/model/path_names.h"
#include "toolkit/decode/convention.h"
#include "toolkit/text/suggestion.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each step keeps the view before it, and closing the last closes them all on the C stack. */
enum { MOST_STEPS_INSIDE = 1000 };

static bool ends_name(char next) {
    return !next || strchr("/{(", next);
}

/* MATLAB's index, from 1 in column-major order. Returns the bytes that it takes, or 0 after a failure. */
static size_t match_cell(const data_view *cells, const char *rest, size_t *member, h5q_error *err) {
    char *end;
    uint64_t number = *rest == '{' || *rest == '(' ? strtoull(rest + 1, &end, 10) : 0;
    if (!number || number > cells->member_count || *end != (*rest == '{' ? '}' : ')'))
        return h5q_fail(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "%s takes one index from 1 to %zu, as in %s",
                        cells->path, cells->member_count,
                        strcmp(cells->class_name, "struct") == 0 ? "(1)" : "{1}");
    number--;
    *member = 0;
    for (unsigned d = 0; d < cells->shape.rank; number /= cells->shape.dims[d++])
        *member = *member * cells->shape.dims[d] + number % cells->shape.dims[d];
    return (size_t)(end + 1 - rest);
}

/* A name may hold brackets itself, so the longest that fits wins. */
static size_t match_name(const data_view *parent, const char *rest, size_t *member, h5q_error *err) {
    size_t longest = 0;
    h5q_nearest_name nearest = h5q_seek_name(rest + 1);
    for (size_t i = 0; i < parent->member_count; i++) {
        char *own = h5q_member_path("/", parent->member_names[i], err);
        if (!own) return 0;
        size_t length = strlen(own);
        if (length > longest && strncmp(rest, own, length) == 0 && ends_name(rest[length])) {
            longest = length;
            *member = i;
        }
        free(own);
        h5q_consider_name(&nearest, parent->member_names[i]);
    }
    if (longest) return longest;
    h5q_set_error(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "%s has no member '%s'", parent->path,
                  rest + (*rest == '/'));
    h5q_suggest_nearest(&nearest, err);
    return 0;
}

/* This takes over the view. */
static data_view *descend(data_view *view, const char *rest, h5q_error *err) {
    for (unsigned steps = 0; view && *rest && strcmp(rest, "/") != 0; steps++) {
        size_t member = 0;
        size_t length = (view->kind == VIEW_CELLS ? match_cell : match_name)(view, rest, &member, err);
        if (steps == MOST_STEPS_INSIDE) h5q_set_error(err, H5Q_LIMIT, H5Q_NO_ADDRESS, "the path is too deep");
        if (!h5q_ok(err)) {
            h5q_close_view(view);
            return NULL;
        }
        view = h5q_descend_view(view, member, err);
        rest += length;
    }
    return view;
}

data_view *h5q_open_inner_view(viewer *v, h5q_file *file, const char *path, h5q_error *err) {
    char *outer = h5q_format(h5q_clear(err), "%s", path);
    h5q_object *object = NULL;
    size_t length = strlen(path);
    while (outer && !object && length > 1) {
        if (!ends_name(outer[--length])) continue;
        outer[length] = '\0';
        object = h5q_open_object(file, outer, NULL);
    }
    h5q_error ignored;
    data_view *view = object ? h5q_open_owning_view(v, object, outer, h5q_clear(&ignored)) : NULL;
    free(outer);
    bool is_inner = view && (view->kind == VIEW_CELLS ||
                             (view->kind == VIEW_TABLE && h5q_describe(view->object)->kind == H5Q_DATASET));
    if (is_inner) return descend(view, path + length, err);
    h5q_close_view(view);
    return NULL;
}
