#include "cli/input/labels.h"

#include "toolkit/decode/view_scan.h"
#include "toolkit/text/json/value.h"

/* A file can claim a coordinate of any length without storing it. */
enum { MOST_LABELS = 1 << 27 };

data_view *open_coordinate_or_warn(const data_view *view, const view_coordinate *c, time_form times,
                                   const reporter *r) {
    h5q_error error, ignored;
    data_view *opened = h5q_open_coordinate(view, c, times, &error);
    if (opened && opened->warning) complain("%s: warning: %s: %s", r->file, c->path, opened->warning);
    if (opened) return opened;
    opened = h5q_open_coordinate(view, c, TIMES_AS_STORED, &ignored);
    complain("%s: warning: %s: %s; %s", r->file, c->path, error.what,
             opened ? "its stored numbers are used" : "it is not used as a coordinate");
    return opened;
}

typedef struct {
    labels *labels;
    h5q_json_plan *plan;
    h5q_json_printer printer;
} loader;

static bool take_slab(void *context, const h5q_slab *slab) {
    loader *l = context;
    const uint8_t *element = slab->values[0], *missing = slab->missing[0];
    if (count_labels(l->labels) + slab->count > MOST_LABELS)
        return h5q_fail(&l->printer.error, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "has too many values to hold as a coordinate");
    for (size_t i = 0; i < slab->count; i++, element += l->plan->type->size) {
        if (!(missing && missing[i]) && !h5q_append_json_value(&l->printer, l->plan, element)) return false;
        end_label(l->labels);
    }
    return true;
}

bool load_labels(const data_view *view, const h5q_axis *axes, labels *l, h5q_error *error) {
    loader own = {l, h5q_compile_bare(view->type), {.out = &l->bytes, .array = view->source}};
    h5q_consumer consumer = {.size = sizeof consumer, .context = &own, .finish = take_slab};
    bool is_loaded = h5q_scan_views(&view, 1, axes, &consumer, error);
    if (error->code == H5Q_STOPPED) *error = own.printer.error;
    h5q_close_heap(own.printer.heap);
    h5q_free_json_plan(own.plan);
    return is_loaded;
}

void free_labels(labels *l) {
    h5q_text_free(&l->bytes);
    h5q_vector_free(&l->ends);
}
