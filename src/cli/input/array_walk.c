#include "cli/input/array_walk.h"

#include "cli/text/memory.h"
#include "core/model/attribute_times.h"
#include "core/model/walk.h"
#include "toolkit/text/reference_text.h"

/* Cells may hold cells to any depth, and each level takes some of the C stack. */
enum { DEEPEST_CELL = 1000 };

typedef struct {
    decoding *decoding;
    const array_visitor *visitor;
    const data_view *start;
    h5q_map seen; /* objects by file and address */
    unsigned depth;
} array_walk;

static bool is_new(array_walk *w, const h5q_object *object) {
    const h5q_info *info = h5q_describe(object);
    return add_to_set(&w->seen, h5q_describe_file(info->file)->number, info->address);
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((array_walk *)context)->decoding->reporter, path, error);
}

static bool is_skipped(const array_walk *w, const char *name, const char *escaped_path) {
    return w->visitor->skips && w->visitor->skips(w->visitor->context, name, escaped_path);
}

static bool visit_view(array_walk *w, const data_view *view, const char *path);

static bool visit_member(array_walk *w, const data_view *parent, size_t index) {
    if (parent->member_names && w->visitor->skips) {
        h5q_textbuf path = {0};
        h5q_text_add(&path, parent->path);
        h5q_extend_path(&path, parent->member_names[index]);
        bool skips = is_skipped(w, parent->member_names[index], h5q_text_string(&path));
        h5q_text_free(&path);
        if (skips) return true;
    }
    h5q_error error;
    data_view *member = h5q_open_view_member(parent, index, &error);
    if (!member) {
        if (parent->member_names) h5q_explain(&error, "%s", parent->member_names[index]);
        note_fault(w, parent->path, &error);
        return true;
    }
    /* Only containers can close a loop, and the structs of an array are all one object. */
    bool is_repeat = member->member_count && member->object != parent->object && !is_new(w, member->object);
    bool goes_on = is_repeat || member->is_internal || visit_view(w, member, member->path);
    h5q_close_view(member);
    return goes_on;
}

static bool visit_view(array_walk *w, const data_view *view, const char *path) {
    if (view->kind == VIEW_ARRAY) return w->visitor->visit(w->visitor->context, view, path);
    if (view->kind == VIEW_UNKNOWN && view->convention) notice_view(w->decoding, view);
    if (w->depth == DEEPEST_CELL) {
        note_fault(w, path,
                   &(h5q_error){.code = H5Q_LIMIT, .offset = H5Q_NO_ADDRESS, .what = "is nested too deep"});
        return true;
    }
    for (size_t i = 0; h5q_view_member_loss(view, i); i++) note_fault(w, path, h5q_view_member_loss(view, i));
    bool goes_on = true;
    w->depth++;
    for (size_t i = 0; goes_on && i < view->member_count; i++) goes_on = visit_member(w, view, i);
    w->depth--;
    return goes_on;
}

static h5q_walk_choice choose(array_walk *w, const data_view *view, const char *path) {
    if (view->is_internal && view != w->start) return H5Q_WALK_PAST;
    if (view->kind == VIEW_GROUP) return H5Q_WALK_INTO;
    return visit_view(w, view, path) ? H5Q_WALK_PAST : H5Q_WALK_STOP;
}

static h5q_walk_choice enter(void *context, const h5q_visit *v) {
    array_walk *w = context;
    if (v->link && is_skipped(w, v->link->name, v->escaped_path)) return H5Q_WALK_PAST;
    if (!v->object || !is_new(w, v->object)) return H5Q_WALK_PAST;
    if (v->depth == 0) return choose(w, w->start, v->path);
    bool is_group = h5q_describe(v->object)->kind == H5Q_GROUP;
    if (is_group && !w->decoding->decodes) return H5Q_WALK_INTO;

    h5q_error error;
    data_view *view = NULL;
    /* The walk opened the object for this visit alone. */
    if (h5q_interpret_times((h5q_object *)v->object, &error))
        view = h5q_open_view(w->decoding->viewer, v->object, v->escaped_path, &error);
    if (!view) note_fault(w, v->path, &error);
    h5q_walk_choice choice = view ? choose(w, view, v->path) : H5Q_WALK_PAST;
    h5q_close_view(view);
    return choice;
}

void walk_arrays(decoding *d, const data_view *start, const char *path, const array_visitor *visitor) {
    array_walk w = {.decoding = d, .visitor = visitor, .start = start};
    h5q_walker walker = {.enter = enter, .fault = note_fault, .context = &w, .needs = visitor->needs};
    if (d->decodes) walker.needs |= H5Q_NEEDS_ATTRIBUTES;
    if (start->is_referred || h5q_describe(start->object)->kind == H5Q_ATTRIBUTE)
        visit_view(&w, start, path);
    else
        h5q_walk(&walker, start->object, path);
    h5q_map_free(&w.seen);
}
