#include "cli/commands/export/keys.h"

#include "cli/text/memory.h"
#include "core/model/path_names.h"

#include <inttypes.h>
#include <stdlib.h>

bool has_coordinates(const data_view *view) {
    for (unsigned d = 0; d < view->shape.rank; d++)
        if (view->dimension_names[d]) return true;
    return view->coordinate_count > 0;
}

static key *add_key(keys *k) {
    k->items = must_reallocate(k->items, k->count + 1, sizeof *k->items);
    k->items[k->count] = (key){0};
    return &k->items[k->count++];
}

static void add_index(keys *k, const data_view *view, unsigned dimension) {
    key *added = add_key(k);
    added->dimension = dimension;
    if (view->dimension_names[dimension])
        h5q_text_add(&added->name, view->dimension_names[dimension]);
    else
        h5q_text_printf(&added->name, "dim%u", dimension);
}

keys index_keys(const export_input *input) {
    keys k = {.leading = input->slice.rank};
    for (unsigned d = 0; d < input->slice.rank; d++) add_index(&k, input->view, input->slice.axes[d]);
    return k;
}

static void protect_labels(labels *cells, const cell_rules *rules, keys *k) {
    labels safe = {0};
    h5q_textbuf scratch = {0};
    for (size_t i = 0; i < count_labels(cells); i++) {
        size_t start = safe.bytes.size;
        append_label(&safe.bytes, cells, i);
        k->apostrophes += protect_cell(rules, &safe.bytes, start, &scratch);
        end_label(&safe);
    }
    h5q_text_free(&scratch);
    free_labels(cells);
    *cells = safe;
}

/* This closes `opened`. */
static bool add_held(const export_job *job, const export_input *input, const view_coordinate *c,
                     data_view *opened, const cell_rules *rules, keys *k) {
    key *added = add_key(k);
    added->coordinate = c;
    h5q_text_add(&added->name, c->name);
    h5q_axis all[H5Q_MAX_RANK], own[H5Q_MAX_RANK];
    h5q_slice_axes(&input->slice, input->view->shape.rank, all);
    for (unsigned d = 0; d < c->rank; d++) own[d] = all[c->axes[d]];
    h5q_error error;
    bool is_loaded = load_labels(opened, own, &added->cells, &error);
    h5q_class type_class = opened->type->type_class;
    if (!is_loaded)
        report_error(job->reporter, c->path, &error);
    else if (type_class != H5Q_INTEGER && type_class != H5Q_FLOAT)
        protect_labels(&added->cells, rules, k);
    h5q_close_view(opened);
    return is_loaded;
}

static bool spans_all(const view_coordinate *c, const data_view *view) {
    bool spans = c->rank == view->shape.rank;
    for (unsigned d = 0; spans && d < c->rank; d++) spans = c->axes[d] == d;
    return spans;
}

static void add_streamed(export_job *job, const view_coordinate *c, data_view *opened, keys *k) {
    export_input *slot = &job->inputs[k->streamed];
    memmove(slot + 1, slot, (job->input_count++ - k->streamed++) * sizeof *slot);
    *slot = input_of_view(job, opened, c->name, &slot[1].slice);
}

/* Whether the coordinate is among the inputs already, and so has a column of its own. */
static bool is_input(const export_job *job, const char *path) {
    for (size_t i = 0; i < job->input_count; i++)
        if (strcmp(job->inputs[i].view->path, path) == 0) return true;
    return false;
}

/* A coordinate variable is exported without an index beside it. */
static bool has_own_coordinate(const export_job *job, const data_view *view) {
    for (size_t i = 0; view->shape.rank == 1 && view->dimension_names[0] && i < job->input_count; i++)
        if (strcmp(job->inputs[i].name, view->dimension_names[0]) == 0) return true;
    return false;
}

/* `c` may be NULL. The index of `dimension` stands in for one that cannot be had, unless that is negative. */
static bool add_coordinate(export_job *job, const view_coordinate *c, int dimension, const cell_rules *rules,
                           keys *k) {
    const export_input *input = &job->inputs[k->streamed];
    if (c && is_input(job, c->path)) return true;
    data_view *opened = c ? open_coordinate_or_warn(input->view, c, TIMES_AS_TEXT, job->reporter) : NULL;
    if (opened && !spans_all(c, input->view)) return add_held(job, input, c, opened, rules, k);
    if (opened)
        add_streamed(job, c, opened, k);
    else if (dimension >= 0 && !has_own_coordinate(job, input->view))
        add_index(k, input->view, (unsigned)dimension);
    return true;
}

static bool check_same_dimensions(const export_job *job) {
    const export_input *first = job->inputs;
    for (const export_input *other = first + 1; other < first + job->input_count; other++) {
        for (unsigned d = 0; d < first->view->shape.rank; d++) {
            const char *expected = first->view->dimension_names[d], *own = other->view->dimension_names[d];
            if (expected && own && strcmp(expected, own) != 0)
                return refuse(job, other,
                              "has the dimension %s where %s has %s; expected the same, to go beside it", own,
                              first->path, expected);
        }
    }
    return true;
}

/* A coordinate that cannot be read gives no labels here, and is reported where it is printed. */
static labels selected_labels(const export_input *input, const view_coordinate *c) {
    h5q_error ignored;
    h5q_axis axes[H5Q_MAX_RANK];
    h5q_slice_axes(&input->slice, input->view->shape.rank, axes);
    data_view *opened = h5q_open_coordinate(input->view, c, TIMES_AS_TEXT, &ignored);
    labels found = {0};
    if (!opened || !load_labels(opened, &axes[c->axes[0]], &found, &ignored)) found.bytes.size = 0;
    h5q_close_view(opened);
    return found;
}

static bool labels_differ(const labels *a, const labels *b) {
    if (!a->bytes.size || !b->bytes.size) return false;
    return a->bytes.size != b->bytes.size || memcmp(a->bytes.data, b->bytes.data, a->bytes.size) != 0 ||
           memcmp(a->ends.items, b->ends.items, count_labels(a) * sizeof(size_t)) != 0;
}

bool check_same_coordinates(const export_job *job) {
    const export_input *first = job->inputs;
    for (const export_input *other = first + 1; other < first + job->input_count; other++) {
        for (unsigned d = 0; d < first->view->shape.rank; d++) {
            const view_coordinate *expected = h5q_coordinate_of_dimension(first->view, d);
            const view_coordinate *own = h5q_coordinate_of_dimension(other->view, d);
            if (!expected || !own || strcmp(expected->name, own->name) != 0 ||
                strcmp(expected->path, own->path) == 0)
                continue;
            labels a = selected_labels(first, expected), b = selected_labels(other, own);
            bool differ = labels_differ(&a, &b);
            free_labels(&a);
            free_labels(&b);
            if (differ)
                return refuse(
                    job, other,
                    "has its %s in %s, which differs from %s of %s; expected the same, to go beside it",
                    own->name, own->path, expected->path, first->path);
        }
    }
    return true;
}

static bool add_annotations(const export_job *job, const export_input *input, const cell_rules *rules,
                            keys *k) {
    const view_coordinate *all = job->annotations.items;
    for (const view_coordinate *c = all; c < all + job->annotations.count; c++) {
        h5q_error error;
        data_view *opened = h5q_open_coordinate(input->view, c, TIMES_AS_TEXT, &error);
        if (!opened) report_error(job->reporter, c->path, &error);
        if (opened) notice_view(job->decoding, opened);
        if (!opened || !add_held(job, input, c, opened, rules, k)) return false;
    }
    return true;
}

bool coordinate_keys(export_job *job, const cell_rules *rules, keys *k) {
    const data_view *view = job->inputs->view;
    export_input *inputs = must_allocate(job->input_count + view->coordinate_count, sizeof *inputs);
    job->inputs = memcpy(inputs, job->inputs, job->input_count * sizeof *inputs);
    job->names_inputs = true;
    k->owns_inputs = true;
    if (!check_same_dimensions(job)) return false;
    for (unsigned d = 0; d < view->shape.rank; d++)
        if (!add_coordinate(job, h5q_coordinate_of_dimension(view, d), (int)d, rules, k)) return false;
    k->leading = k->count;
    for (const view_coordinate *c = view->coordinates; c < view->coordinates + view->coordinate_count; c++) {
        bool is_added = c->rank == 1 && h5q_coordinate_of_dimension(view, c->axes[0]) == c;
        if (!is_added && !add_coordinate(job, c, -1, rules, k)) return false;
    }
    return add_annotations(job, &job->inputs[k->streamed], rules, k);
}

/* As AnnData names them when it makes a data frame of obsm: X_umap1, X_umap2. */
static void add_numbered_columns(const export_input *input, const cell_rules *rules, keys *k) {
    static const unsigned axis = 1;
    static const view_coordinate columns = {.rank = 1, .axes = &axis};
    key *added = add_key(k);
    added->coordinate = &columns;
    const slice *part = &input->slice;
    for (uint64_t i = 0, count = part->elements ? part->ranges[axis].count : 0; i < count; i++) {
        uint64_t index = h5q_sliced_index(part, axis, is_reversed(part, axis) ? count - 1 - i : i);
        h5q_text_printf(&added->cells.bytes, "%s%" PRIu64, h5q_last_name(input->view->path), index + 1);
        end_label(&added->cells);
    }
    protect_labels(&added->cells, rules, k);
}

bool matrix_keys(const export_job *job, const cell_rules *rules, keys *k) {
    const export_input *input = job->inputs;
    for (unsigned d = ROW_KEY; d <= COLUMN_KEY; d++) {
        const view_coordinate *c = d == COLUMN_KEY ? input->slice.picked_by[d] : NULL;
        if (!c) c = h5q_coordinate_of_dimension(input->view, d);
        data_view *opened = c ? open_coordinate_or_warn(input->view, c, TIMES_AS_TEXT, job->reporter) : NULL;
        if (opened && !add_held(job, input, c, opened, rules, k)) return false;
        if (!c)
            add_numbered_columns(input, rules, k);
        else if (!opened)
            add_index(k, input->view, d);
    }
    return add_annotations(job, input, rules, k);
}

void free_keys(keys *k, export_job *job) {
    for (size_t i = 0; i < k->count; i++) {
        h5q_text_free(&k->items[i].name);
        free_labels(&k->items[i].cells);
    }
    free(k->items);
    for (size_t i = 0; i < k->streamed; i++) close_export_input(&job->inputs[i]);
    if (k->owns_inputs) free(job->inputs);
}
