/* One JSON document of the inputs, with groups, structs and cells nested as they are in the file. */
#include "cli/commands/export/job.h"
#include "cli/text/memory.h"
#include "core/base/map.h"
#include "core/select/ordinal.h"
#include "toolkit/text/json/string.h"

enum { DEEPEST = 1000 };

typedef struct {
    const export_job *job;
    h5q_textbuf *out;
    unsigned depth;
    /* Each container is written once, so that loops end and shared ones cannot multiply. */
    h5q_map written; /* from its file and address to 1 more than the position of its path in `paths` */
    h5q_textbuf paths;
} nester;

static bool write_input(nester *n, export_input *input, const data_view *parent);

/* As MATLAB's jsonencode: a 1x1 array is its element, a row or a column is one list, and an empty one is [].
 */
static void drop_padding(export_input *input) {
    slice *part = &input->slice;
    if (!input->view->pads_rank || !part->rank) return;
    bool is_vector = part->rank == 2 && (part->dims[0] == 1 || part->dims[1] == 1);
    if (part->elements && !is_vector) return;
    part->rank = part->elements != 1;
    part->dims[0] = part->elements;
}

static void start_line(const nester *n, bool follows_another) {
    h5q_text_add(n->out, follows_another ? ",\n" : "\n");
    h5q_text_spaces(n->out, n->depth);
}

/* A link that leads nowhere is no loss of values, and a column that breaks its table's convention does not
 * cost the others. False if the fault ends the export. */
static bool pass_over(const nester *n, const data_view *parent, const char *name, h5q_error *cause) {
    if (name) h5q_explain(cause, "%s", name);
    if (cause->code == H5Q_NOT_FOUND || (cause->code == H5Q_INVALID && parent->kind == VIEW_TABLE)) {
        complain("%s: warning: %s: %s; it is null", n->job->reporter->file, parent->path, cause->what);
        return true;
    }
    report_error(n->job->reporter, parent->path, cause);
    if (!n->job->settings->salvage)
        complain("the export stopped at that; --salvage writes null in its place");
    return n->job->settings->salvage;
}

/* This closes `member`, which is NULL if it could not be opened. */
static bool write_member(nester *n, const data_view *parent, data_view *member, const char *name,
                         h5q_error *cause) {
    if (!member) {
        h5q_text_add(n->out, "null");
        return pass_over(n, parent, name, cause);
    }
    notice_view(n->job->decoding, member);
    export_input input = input_of_view(n->job, member, "", NULL);
    bool is_complete = write_input(n, &input, parent) && output_poll(n->job->out);
    close_export_input(&input);
    return is_complete;
}

static bool is_left_out(const data_view *member) {
    return member->is_internal || h5q_describe(member->object)->kind == H5Q_DATATYPE;
}

static bool write_group(nester *n, const data_view *group) {
    h5q_error error;
    for (size_t i = 0; h5q_view_member_loss(group, i); i++) {
        error = *h5q_view_member_loss(group, i);
        if (!pass_over(n, group, NULL, &error)) return false;
    }
    h5q_text_char(n->out, '{');
    for (size_t i = 0, written = 0; i < group->member_count; i++) {
        data_view *member = h5q_open_view_member(group, i, &error);
        if (member && is_left_out(member)) {
            h5q_close_view(member);
            continue;
        }
        start_line(n, written++);
        h5q_append_json_string(n->out, group->member_names[i]);
        h5q_text_char(n->out, ':');
        if (!write_member(n, group, member, group->member_names[i], &error)) return false;
    }
    h5q_text_char(n->out, '}');
    return true;
}

/* The lists from `dimension` of the slice inwards. `next` is the ordinal in the slice of the next cell. */
static bool write_cells(nester *n, const export_input *cells, unsigned dimension, uint64_t *next) {
    const data_view *view = cells->view;
    if (dimension == cells->slice.rank) {
        uint64_t coordinates[H5Q_MAX_RANK];
        slice_coordinates(&cells->slice, view->shape.rank, (*next)++, coordinates);
        h5q_error error;
        data_view *cell = h5q_open_view_member(
            view, h5q_ordinal_in(view->shape.dims, view->shape.rank, coordinates), &error);
        return write_member(n, view, cell, NULL, &error);
    }
    h5q_text_char(n->out, '[');
    for (uint64_t i = 0; cells->slice.elements && i < cells->slice.dims[dimension]; i++) {
        start_line(n, i);
        if (!write_cells(n, cells, dimension + 1, next)) return false;
    }
    h5q_text_char(n->out, ']');
    return true;
}

static void write_marker(const nester *n, const char *key, const char *value) {
    h5q_text_printf(n->out, "{\"%s\":", key);
    h5q_append_json_string(n->out, value);
    h5q_text_char(n->out, '}');
}

/* The path where the container was written before, or NULL once it is noted as being written now. */
static const char *earlier_path(nester *n, const data_view *view) {
    const h5q_info *info = h5q_describe(view->object);
    unsigned file = h5q_describe_file(info->file)->number;
    uint64_t position = h5q_map_get(&n->written, file, info->address);
    if (position) return n->paths.data + position - 1;
    h5q_error error;
    if (!h5q_map_put(&n->written, file, info->address, n->paths.size + 1, h5q_clear(&error))) out_of_memory();
    h5q_text_append(&n->paths, view->path, strlen(view->path) + 1);
    return NULL;
}

static bool write_input(nester *n, export_input *input, const data_view *parent) {
    const data_view *view = input->view;
    if (parent || !n->job->settings->slice) drop_padding(input);
    if (view->kind == VIEW_ARRAY) return write_json_array(n->job, input);
    if (view->kind == VIEW_UNKNOWN) {
        write_marker(n, "undecoded_class", view->class_name);
        return true;
    }
    /* The structs of an array are all one object. */
    bool is_own_object = !parent || view->object != parent->object;
    const char *earlier = is_own_object && view->member_count ? earlier_path(n, view) : NULL;
    if (earlier) {
        write_marker(n, "same_as", earlier);
        return true;
    }
    if (n->depth == DEEPEST) return refuse(n->job, input, "is nested more than %d deep", DEEPEST);
    n->depth++;
    bool is_complete =
        view->kind == VIEW_CELLS ? write_cells(n, input, 0, &(uint64_t){0}) : write_group(n, view);
    n->depth--;
    return is_complete;
}

bool write_json(const export_job *job) {
    nester n = {.job = job, .out = &job->out->buffer};
    bool is_complete = true;
    for (size_t i = 0; is_complete && i < job->input_count; i++) {
        if (job->names_inputs) {
            h5q_text_add(n.out, i ? ",\n" : "{");
            h5q_append_json_string(n.out, job->inputs[i].name);
            h5q_text_add(n.out, ":\n");
        }
        is_complete = write_input(&n, &job->inputs[i], NULL);
        h5q_map_free(&n.written);
        n.written = (h5q_map){0};
    }
    h5q_text_add(n.out, job->names_inputs ? "}\n" : "\n");
    h5q_text_free(&n.paths);
    return is_complete;
}
