/* Opening the objects that the command line names. */
#include "cli/args/at.h"
#include "cli/commands/export/job.h"
#include "cli/text/memory.h"
#include "core/model/object.h"
#include "core/model/path_names.h"
#include "toolkit/decode/annotations.h"
#include "toolkit/text/element.h"

#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

bool refuse(const export_job *job, const export_input *input, const char *format, ...) {
    h5q_error error = {.code = H5Q_INVALID, .offset = H5Q_NO_ADDRESS};
    va_list args;
    va_start(args, format);
    vsnprintf(error.what, sizeof error.what, format, args);
    va_end(args);
    report_error(job->reporter, input->path, &error);
    return false;
}

static bool has_oversized_float(const h5q_compiled_type *compiled) {
    for (size_t i = 0; i < compiled->leaf_count; i++) {
        const h5q_type *type = compiled->leaves[i]->type;
        if (type->mantissa_bits + (type->leading_bit == H5Q_LEADING_IMPLIED) > LDBL_MANT_DIG) return true;
    }
    return false;
}

static char *copy_of(const char *string) {
    char *copy = strdup(string);
    if (!copy) out_of_memory();
    return copy;
}

static void compile_input(const export_job *job, export_input *input) {
    input->compiled = must_compile(input->type);
    if (has_oversized_float(input->compiled))
        complain("%s: warning: %s: floats are rounded to the %d bits of this machine's long double",
                 job->reporter->file, input->path, LDBL_MANT_DIG);
}

export_input input_of_view(const export_job *job, data_view *view, const char *name, const slice *part) {
    export_input input = {.path = view->path, .name = copy_of(name), .view = view};
    h5q_error cannot_fail;
    if (part)
        input.slice = *part;
    else
        h5q_resolve_slice(NULL, &view->shape, &input.slice, &cannot_fail);
    if (view->kind != VIEW_ARRAY) return input;
    input.type = view->type;
    compile_input(job, &input);
    return input;
}

void close_export_input(export_input *input) {
    for (size_t i = 0; input->chosen && i < input->type->member_count; i++)
        free((char *)input->chosen[i].name);
    free(input->chosen);
    free(input->narrowed);
    free(input->compiled);
    free(input->name);
    h5q_close_view(input->view);
}

static bool check_options_apply(const export_job *job, const export_input *input) {
    const export_settings *s = job->settings;
    view_kind kind = input->view->kind;
    if (kind == VIEW_ARRAY || (kind == VIEW_TABLE && job->input_count == 1)) return true;
    if (kind == VIEW_UNKNOWN && !input->view->convention)
        return refuse(job, input, "is a datatype; expected a dataset, as 'h5quill ls' shows");
    if (kind == VIEW_UNKNOWN)
        return refuse(job, input, "%s; without --decode its stored values are given", input->view->note);
    const char *unfit = s->at.size ? "--at" : NULL;
    if (s->slice && kind != VIEW_CELLS) unfit = "--slice";
    if (s->fields) unfit = "--fields";
    return !unfit || refuse(job, input, "is a group; %s expects a dataset, as 'h5quill ls' shows", unfit);
}

static bool open_view(const export_job *job, export_input *input) {
    input->view = open_named_view(job->decoding, job->file, input->path);
    if (!input->view) return false;
    if (input->view->kind != VIEW_UNKNOWN) notice_view(job->decoding, input->view);
    const export_settings *s = job->settings;
    h5q_error error;
    bool needs_table = !job->may_nest || s->fields || s->at.size;
    if (!needs_table || job->input_count > 1 || h5q_tabulate_view(input->view, &error)) return true;
    report_error(job->reporter, input->path, &error);
    return false;
}

static bool prepare_input(export_job *job, export_input *input) {
    const export_settings *s = job->settings;
    if (!check_options_apply(job, input)) return false;
    if (!(job->is_picture ? select_picture_part : select_part)(job->decoding, input->view, input->path,
                                                               s->slice, &s->at, &input->slice))
        return false;
    if (input->view->kind != VIEW_ARRAY) return true;
    input->type = input->view->type;
    bool has_annotations = input->view->is_labelled_matrix && input->type->type_class != H5Q_COMPOUND;
    if (s->fields && !(has_annotations ? choose_annotations(job, input) : choose_fields(job, input)))
        return false;
    compile_input(job, input);
    return true;
}

/* ---- Columns beside a matrix ---- */

/* Whether the input is the annotation, or the table that has it. A table's index labels the matrix already.
 */
static bool stands_for(const export_input *input, const view_coordinate *annotation) {
    const char *path = input->view->path;
    return strcmp(path, annotation->path) == 0 ||
           (annotation->column && strcmp(path, annotation->table) == 0);
}

/* If all inputs but one matrix are its annotations, as obs/cell_type is of obsm/X_umap, leave only that. */
static void set_annotations_aside(export_job *job) {
    export_input *end = job->inputs + job->input_count, *matrix = job->inputs;
    while (matrix < end && !matrix->view->is_labelled_matrix) matrix++;
    if (matrix == end || job->input_count == 1 || !job->is_sheet) return;
    h5q_error error;
    annotation_list all;
    if (!h5q_list_annotations(matrix->view, &job->decoding->arena, &all, h5q_clear(&error))) out_of_memory();
    for (const export_input *input = job->inputs; input < end; input++) {
        if (input == matrix) continue;
        const view_coordinate *first = NULL;
        for (const view_coordinate *c = all.items; c < all.items + all.count; c++) {
            if (!stands_for(input, c) || (first && first->axes != c->axes)) continue;
            first = c;
            *(view_coordinate *)must_push(&job->annotations, sizeof *c) = *c;
        }
        if (first) continue;
        job->annotations.count = 0;
        return;
    }
    for (export_input *input = job->inputs; input < end; input++)
        if (input != matrix) close_export_input(input);
    job->inputs[0] = *matrix;
    job->input_count = 1;
}

/* ---- Tables ---- */

/* A column that breaks the convention is left out with a warning, unless it is the index or was asked for by
 * name. Damage always fails the export. */
static bool add_table_column(export_job *job, size_t index) {
    const data_view *table = job->table.view;
    const char *name = table->member_names[index];
    h5q_error error;
    data_view *column = h5q_open_view_member(table, index, &error);
    if (column && column->kind == VIEW_ARRAY && h5q_is_same_shape(&column->shape, &table->shape)) {
        notice_view(job->decoding, column);
        job->inputs[job->input_count++] = input_of_view(job, column, name, &job->table.slice);
        return true;
    }
    bool is_nested = column && column->is_referred;
    if (is_nested && job->may_nest && job->table.slice.elements == table->shape.elements &&
        !job->table.slice.reversed && !job->table.slice.lists[0]) {
        notice_view(job->decoding, column);
        job->inputs[job->input_count++] = input_of_view(job, column, name, NULL);
        return true;
    }
    if (column)
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "does not have one value for each of the table's %" PRIu64 " rows%s",
                      table->shape.elements, is_nested ? ", so only JSON of the whole table holds it" : "");
    h5q_close_view(column);
    h5q_explain(&error, "the column %s", name);
    bool is_left_out = (index || table->lacks_index) && !job->settings->fields &&
                       (error.code == H5Q_INVALID || error.code == H5Q_NOT_FOUND);
    if (is_left_out)
        complain("%s: warning: %s: %s; it is left out", job->reporter->file, job->table.path, error.what);
    else
        report_error(job->reporter, job->table.path, &error);
    return is_left_out;
}

/* The index comes first, whether or not --fields names it. */
static bool open_table(export_job *job) {
    job->table = job->inputs[0];
    const data_view *table = job->table.view;
    job->input_count = 0;
    job->inputs = must_reallocate(job->inputs, table->member_count, sizeof *job->inputs);
    size_t count = table->member_count;
    size_t *order = must_allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) order[i] = i;
    bool is_open = !job->settings->fields || choose_columns(job, order, &count);
    for (size_t i = 0; is_open && i < count; i++) is_open = add_table_column(job, order[i]);
    free(order);
    return is_open && (job->input_count || !count ||
                       refuse(job, &job->table, "has no column that this format can hold"));
}

/* ---- All inputs ---- */

/* The whole path, if it ends with a slash. */
static const char *last_name(const char *path) {
    const char *name = h5q_last_name(path);
    return *name ? name : path;
}

static bool name_input(const export_job *job, export_input *input) {
    const char *own = last_name(input->path);
    bool is_ambiguous = false;
    for (const export_input *other = job->inputs; other < job->inputs + job->input_count; other++) {
        if (other == input || strcmp(last_name(other->path), own) != 0) continue;
        if (strcmp(other->path, input->path) == 0) return refuse(job, input, "is given twice");
        is_ambiguous = true;
    }
    input->name = copy_of(is_ambiguous ? input->path : own);
    if (!is_ambiguous) h5q_unescape_name(input->name);
    return true;
}

bool open_inputs(export_job *job, char *const *paths, size_t count) {
    job->inputs = must_allocate(count, sizeof *job->inputs);
    job->input_count = count;
    for (size_t i = 0; i < count; i++) job->inputs[i].path = paths[i];
    for (size_t i = 0; i < count; i++)
        if (!name_input(job, &job->inputs[i]) || !open_view(job, &job->inputs[i])) return false;
    set_annotations_aside(job);
    count = job->input_count;
    for (size_t i = 0; i < count; i++)
        if (!prepare_input(job, &job->inputs[i])) return false;
    bool is_table = count == 1 && job->inputs->view->kind == VIEW_TABLE;
    if (is_table && !job->inputs->view->member_count && job->may_nest) return true;
    job->names_inputs = count > 1 || is_table;
    return !is_table || open_table(job);
}

void close_inputs(export_job *job) {
    for (size_t i = 0; i < job->input_count; i++) close_export_input(&job->inputs[i]);
    close_export_input(&job->table);
    h5q_vector_free(&job->annotations);
    free(job->inputs);
}
