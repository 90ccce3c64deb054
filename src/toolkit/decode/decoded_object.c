/* The public face of a view: an object that owns it, and that has its values if it is an array. */
#include "h5quill_toolkit.h"

#include "core/format/message/datatype.h"
#include "core/model/derived_object.h"
#include "core/model/object.h"
#include "core/model/options.h"
#include "core/read/editing.h"
#include "toolkit/decode/at_terms.h"
#include "toolkit/decode/sparse.h"

#include <stdlib.h>

typedef struct {
    h5q_meaning meaning;
    data_view *view;
    time_form times;
    viewer *viewer;     /* of the object that h5q_open_decoded opened, and else NULL */
    h5q_object *parent; /* of any other: a handle, since a view needs its parent's */
} decoded_object;

static void release_decoded(const void *context) {
    decoded_object *decoded = (decoded_object *)context;
    h5q_close_view(decoded->view);
    h5q_close_viewer(decoded->viewer);
    h5q_close_object(decoded->parent);
    free(decoded);
}

static const decoded_object *as_decoded(const h5q_object *object) {
    const h5q_derivation *derivation = h5q_array_of(object)->derivation;
    return derivation && derivation->release == release_decoded ? derivation->context : NULL;
}

static bool describe(data_view *view, h5q_meaning *meaning, h5q_error *err) {
    static const h5q_form forms[] = {[VIEW_ARRAY] = H5Q_FORM_ARRAY,
                                     [VIEW_GROUP] = H5Q_FORM_GROUP,
                                     [VIEW_TABLE] = H5Q_FORM_TABLE,
                                     [VIEW_CELLS] = H5Q_FORM_CELLS,
                                     [VIEW_UNKNOWN] = H5Q_FORM_UNKNOWN};
    h5q_labels *labels = h5q_view_allocate(view, view->coordinate_count, sizeof *labels, err);
    if (!labels) return false;
    for (size_t i = 0; i < view->coordinate_count; i++) {
        const view_coordinate *coordinate = &view->coordinates[i];
        labels[i] = (h5q_labels){coordinate->name, coordinate->rank, coordinate->axes};
    }
    bool has_shape = view->kind != VIEW_GROUP && view->kind != VIEW_UNKNOWN;
    *meaning = (h5q_meaning){.form = forms[view->kind],
                             .path = view->path,
                             .convention = view->convention,
                             .class_name = view->class_name,
                             .note = view->note,
                             .warning = view->warning,
                             .is_internal = view->is_internal,
                             .shape = has_shape ? &view->shape : NULL,
                             .dimension_names = view->dimension_names,
                             .label_count = view->coordinate_count,
                             .labels = labels,
                             .member_count = view->kind == VIEW_ARRAY ? 0 : view->member_count,
                             .member_names = view->member_names,
                             .member_loss = h5q_view_member_loss(view, 0),
                             .may_be_missing = view->may_be_missing,
                             .units = view->units,
                             .calendar = view->clock ? h5q_cf_calendar_name(view->clock->calendar) : NULL,
                             .transpose = view->is_transposed ? view->in_stored_order : NULL};
    const sparse_matrix *matrix = view->recipe->sparse;
    if (matrix) {
        meaning->sparse_values = view->in_stored_order;
        meaning->sparse_indices = matrix->indices;
        meaning->sparse_pointers = matrix->pointers;
        meaning->sparse_dimension = matrix->line_axis;
    }
    return true;
}

static const h5q_type *datetime_type(const cf_clock *clock) {
    static const h5q_type microseconds = NUMPY_TIME_TYPE("M8[us]"), nanoseconds = NUMPY_TIME_TYPE("M8[ns]");
    return cf_counts_nanoseconds(clock) ? &nanoseconds : &microseconds;
}

/* Takes all that `parts` has, on failure too. Its view is NULL after a failure. */
static h5q_object *publish(decoded_object parts, h5q_error *err) {
    data_view *view = parts.view;
    decoded_object *decoded = view ? h5q_alloc(sizeof *decoded, err) : NULL;
    if (!decoded) {
        h5q_close_view(view);
        h5q_close_viewer(parts.viewer);
        h5q_close_object(parts.parent);
        return NULL;
    }
    *decoded = parts;
    h5q_derived_form form = {.model = view->object,
                             .derivation = {.context = decoded, .release = release_decoded}};
    if (view->kind == VIEW_ARRAY) {
        bool has_ticks =
            view->clock && parts.times == TIMES_AS_TICKS && view->type->type_class == H5Q_INTEGER;
        form.type = has_ticks ? datetime_type(view->clock) : view->type;
        form.shape = view->shape;
        form.source = view->source;
        form.derivation.input = h5q_array_of(view->array);
        /* A link may lead from a categorical to labels in another file, which is where its strings are. */
        if (h5q_describe(view->source)->file != h5q_describe(view->object)->file) form.model = view->source;
    }
    h5q_object *object = describe(view, &decoded->meaning, err) ? h5q_derive_object(&form, err) : NULL;
    if (!object) release_decoded(decoded);
    return object;
}

h5q_object *h5q_open_decoded(h5q_file *file, const char *path, const h5q_decode_options *options,
                             h5q_error *error) {
    static const time_form forms[] = {[H5Q_TIMES_AS_TEXT] = TIMES_AS_TEXT,
                                      [H5Q_TIMES_AS_NUMBERS] = TIMES_AS_NUMBERS,
                                      [H5Q_TIMES_AS_DATETIME64] = TIMES_AS_TICKS};
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_decode_options full;
    if (!h5q_copy_sized(options, &full, sizeof full, err)) return NULL;
    if ((size_t)full.times >= sizeof forms / sizeof *forms) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the options name no form of times");
        return NULL;
    }
    decoded_object parts = {.times = forms[full.times]};
    view_options form = {
        .decodes = true, .times = parts.times, .has_timedeltas = parts.times == TIMES_AS_TICKS};
    h5q_reading turn;
    if (!h5q_begin_reading(&file->space, &turn, err)) return NULL;
    parts.viewer = h5q_open_viewer(file, form, err);
    if (parts.viewer) parts.view = h5q_open_view_at(parts.viewer, path, err);
    h5q_object *object = publish(parts, err);
    h5q_end_reading(&turn);
    return object;
}

const h5q_meaning *h5q_describe_decoded(const h5q_object *decoded) {
    const decoded_object *parts = as_decoded(decoded);
    return parts ? &parts->meaning : NULL;
}

h5q_object *h5q_open_decoded_member(const h5q_object *decoded, size_t index, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const decoded_object *parent = as_decoded(decoded);
    if (!parent || index >= parent->meaning.member_count) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object has no decoded member %zu", index);
        return NULL;
    }
    h5q_reading turn;
    if (!h5q_begin_reading(decoded->array.space, &turn, err)) return NULL;
    data_view *member = h5q_open_view_member(parent->view, index, err);
    if (!member && parent->view->member_names) h5q_explain(err, "%s", parent->view->member_names[index]);
    h5q_object *object = publish(
        (decoded_object){.view = member, .times = parent->times, .parent = h5q_retain_object(decoded)}, err);
    h5q_end_reading(&turn);
    return object;
}

h5q_object *h5q_open_decoded_labels(const h5q_object *decoded, size_t index, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const decoded_object *parent = as_decoded(decoded);
    if (!parent || index >= parent->meaning.label_count) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object has no decoded labels %zu", index);
        return NULL;
    }
    const view_coordinate *coordinate = &parent->view->coordinates[index];
    h5q_reading turn;
    if (!h5q_begin_reading(decoded->array.space, &turn, err)) return NULL;
    data_view *labels = h5q_open_coordinate(parent->view, coordinate, parent->times, err);
    if (!labels) h5q_explain(err, "the labels %s", coordinate->path);
    h5q_object *object = publish(
        (decoded_object){.view = labels, .times = parent->times, .parent = h5q_retain_object(decoded)}, err);
    h5q_end_reading(&turn);
    return object;
}

/* ---- Matching coordinates ---- */

typedef struct {
    h5q_match match; /* first, so that it leads to the rest */
    h5q_arena arena;
    h5q_axis axes[H5Q_MAX_RANK];
    bool drops[H5Q_MAX_RANK];
} owned_match;

/* The caller's view is not turned, so a range across the edge of its grid becomes a list. */
static bool take_part(owned_match *m, slice *part, unsigned rank, h5q_error *err) {
    if (part->turn.period) {
        uint64_t count = part->ranges[part->turn.dimension].count;
        uint64_t *list = h5q_arena_array(&m->arena, count, sizeof *list, err);
        if (!list) return false;
        for (uint64_t i = 0; i < count; i++) list[i] = h5q_unturned(&part->turn, i);
        part->lists[part->turn.dimension] = list;
    }
    h5q_slice_axes(part, rank, m->axes);
    for (unsigned d = 0; d < rank; d++) m->drops[d] = true;
    for (unsigned own = 0; own < part->rank; own++) m->drops[part->axes[own]] = false;
    m->match = (h5q_match){{.size = sizeof m->match.selection, .axes = m->axes}, m->drops};
    return true;
}

h5q_match *h5q_match_coordinates(const h5q_object *decoded, const char *terms, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    const decoded_object *parts = as_decoded(decoded);
    if (!parts || (parts->view->kind != VIEW_ARRAY && parts->view->kind != VIEW_TABLE)) {
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the object is no decoded array or table");
        return NULL;
    }
    owned_match *m = h5q_alloc_zeroed(1, sizeof *m, err);
    if (!m) return NULL;
    m->arena.budget = UINT64_MAX;
    const data_view *view = parts->view;
    h5q_vector list = {0};
    slice part;
    bool is_found = h5q_parse_at_terms(terms, &m->arena, &list, err) &&
                    h5q_resolve_slice(NULL, &view->shape, &part, err) &&
                    h5q_apply_at_terms(view, list.items, list.count, H5Q_MAX_RANK, &part, err) &&
                    take_part(m, &part, view->shape.rank, err);
    h5q_vector_free(&list);
    if (is_found) return &m->match;
    h5q_free_match(&m->match);
    return NULL;
}

void h5q_free_match(h5q_match *match) {
    if (match) h5q_arena_free(&((owned_match *)match)->arena);
    free(match);
}
