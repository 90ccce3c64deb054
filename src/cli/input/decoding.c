#include "cli/input/decoding.h"

#include "cli/input/named.h"
#include "cli/text/memory.h"
#include "toolkit/decode/inner_path.h"

decoding start_decoding(h5q_file *file, reporter *r, view_options options) {
    h5q_error error;
    decoding d = {.viewer = h5q_open_viewer(file, options, &error),
                  .reporter = r,
                  .decodes = options.decodes,
                  .arena = {.budget = UINT64_MAX}};
    if (!d.viewer) out_of_memory();
    return d;
}

void end_decoding(decoding *d) {
    if (d->decodes && d->has_plain_array && !d->has_convention && !d->reporter->failed)
        complain("%s: note: --decode found no convention, so these are the stored values", d->reporter->file);
    if (d->hint.size) complain("%s: note: %s", d->reporter->file, h5q_text_string(&d->hint));
    h5q_text_free(&d->hint);
    h5q_text_free(&d->last_note);
    h5q_text_free(&d->last_choice);
    h5q_arena_free(&d->arena);
    h5q_close_viewer(d->viewer);
}

/* Only decoding gives such a path a meaning, so it implies --decode. */
static data_view *open_inner_view(decoding *d, h5q_file *file, const char *path, h5q_error *error) {
    h5q_set_decoding(d->viewer, true);
    data_view *view = h5q_open_inner_view(d->viewer, file, path, error);
    d->decodes |= view != NULL;
    h5q_set_decoding(d->viewer, d->decodes);
    return view;
}

data_view *open_named_view(decoding *d, h5q_file *file, const char *path) {
    h5q_error error;
    data_view *view = NULL;
    h5q_object *object = h5q_open_object(file, path, &error);
    bool may_be_inner = !object && error.code == H5Q_NOT_FOUND;
    if (may_be_inner) view = open_inner_view(d, file, path, &error);
    bool has_inner_fault = may_be_inner && !h5q_ok(&error);
    if (!object && !view && !has_inner_fault) {
        object = open_named_or_attribute(file, path, d->reporter);
        if (!object) return NULL;
    }
    if (object) view = h5q_open_owning_view(d->viewer, object, path, &error);
    if (!view) report_error(d->reporter, path, &error);
    return view;
}

/* An attribute that breaks its convention is of no concern to those who did not ask for it. */
static void find_hint(decoding *d, const data_view *stored) {
    h5q_error error;
    data_view *view = h5q_probe_view(d->viewer, stored->object, stored->path, &error);
    if (view && view->note)
        h5q_text_printf(&d->hint, "%s %s", view->path, view->note);
    else if (view && view->change && !(d->unmentioned && strcmp(view->convention, d->unmentioned) == 0))
        h5q_text_printf(&d->hint,
                        "%s %s; these are the stored values, and --decode applies the %s convention",
                        view->path, view->change, view->convention);
    h5q_close_view(view);
}

void notice_view(decoding *d, const data_view *view) {
    d->has_convention |= view->convention || view->is_referred;
    d->has_plain_array |= view->kind == VIEW_ARRAY && !view->convention;
    if (view->warning) complain("%s: warning: %s: %s", d->reporter->file, view->path, view->warning);
    if (!d->decodes && !d->hint.size) find_hint(d, view);
    if (!view->note || strcmp(view->note, h5q_text_string(&d->last_note)) == 0) return;
    d->last_note.size = 0;
    h5q_text_add(&d->last_note, view->note);
    complain("%s: note: %s %s", d->reporter->file, view->path, view->note);
}
