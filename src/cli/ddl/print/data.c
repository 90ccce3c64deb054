/* DATA blocks. */
#include "cli/ddl/data/characters.h"
#include "cli/ddl/print/printer.h"
#include "cli/ddl/type_names.h"
#include "cli/report/progress.h"

static bool is_text(const ddl *d, const h5q_type *type) {
    return d->settings->bytes_are_text && type->type_class == H5Q_INTEGER && type->size == 1 &&
           !d->bits.length && !d->settings->binary;
}

output *ddl_value_stream(const ddl *d, const h5q_object *array) {
    return h5q_describe(array)->kind == H5Q_DATASET ? d->streams->dataset_values
                                                    : d->streams->attribute_values;
}

/* Once DDL has reached a terminal, its last line is open there, and the progress would overwrite it. */
static bool may_show_progress(const ddl *d) {
    const output *text = d->streams->ddl;
    return d->settings->shows_progress && !d->ahead && !(text->is_terminal && text->flushed);
}

bool ddl_values(ddl *d, value_job job, loss_log *log) {
    if (!has_room_in(d->ahead, job.array)) return false;
    output *out = ddl_value_stream(d, job.array);
    value_style style = d->style;
    style.strings = (style.strings & ~(escaping)ESCAPE_CONTROLS) | (out->is_terminal ? ESCAPE_CONTROLS : 0U);
    style.bits = d->bits;
    style.bytes_are_text = job.break_lines == break_characters;
    job.style = &style;
    job.lose = log_loss;
    job.context = log;
    if (may_show_progress(d)) begin_job_progress(&job, log->path);
    h5q_error error;
    h5q_status status = d->settings->binary ? write_binary(&job, d->settings->binary, out, &error)
                                            : write_values(d->values, &job, out, &error);
    if (job.shows_progress && d->streams->ddl->is_terminal) end_progress();
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(d->reporter, log->path, &error);
    if (!d->settings->binary && has_misnumbered_lines(d->values, &job))
        ddl_warn(d, log->path,
                 "as in h5dump, the last index of a wrapped line ignores the stride; -w 0 avoids it");
    return status == H5Q_OK;
}

/* The outermost quotes are DDL, so they stay with the DDL when -o sends the values to a file. A subset starts
 * with an empty line, as in h5dump. */
static void print_as_text(ddl *d, value_job job, loss_log *log) {
    line_layout layout = {.indent = job.indent, .width = job.width, .shows_indices = job.shows_indices};
    open_characters(&layout, ddl_text(d));
    if (job.selection) next_character_line(&layout, &ddl_value_stream(d, job.array)->buffer);
    job.break_lines = break_characters;
    ddl_values(d, job, log);
    close_characters(&layout, column_reached(d->values), ddl_text(d));
}

static void print_values(ddl *d, const h5q_object *array, const h5q_range *selection, loss_log *log) {
    const h5q_info *info = h5q_describe(array);
    value_job job = {
        .array = array,
        .selection = selection,
        .indent = d->indent,
        .width = value_width(d->settings),
        .shows_indices = !d->settings->hides_indices,
    };
    bool as_text = is_text(d, info->type);
    job.is_subset = selection && !as_text;
    if (as_text)
        print_as_text(d, job, log);
    else if (selection && !d->settings->binary && has_outer_blocks(selection, info->shape->rank))
        ddl_interleaved_values(d, job, log);
    else
        ddl_values(d, job, log);
}

void ddl_empty_data(const ddl *d) {
    ddl_line(d, "DATA {");
    ddl_line(d, "}");
}

static void leave_out_times(const ddl *d, const h5q_info *array, const char *path) {
    ddl_warn(d, path, "as in h5dump, values that hold a time are left out; 'h5quill export' gives them");
    if (array->type->type_class == H5Q_TIME && array->kind == H5Q_DATASET)
        ddl_line(d, "   DATA{ not yet implemented.}");
    else
        ddl_empty_data(d);
}

void ddl_data(ddl *d, const h5q_object *array, const h5q_range *selection, const char *path) {
    const h5q_info *info = h5q_describe(array);
    if (!d->settings->binary && holds_time(info->type)) {
        leave_out_times(d, info, path);
        return;
    }
    loss_log log = {.reporter = d->reporter, .path = path, .rank = info->shape->rank};
    bool are_references = info->type->type_class == H5Q_REFERENCE;
    if (are_references && selection) ddl_warn(d, path, "as in h5dump, a subset of references holds them all");
    ddl_line(d, "DATA {");
    if (are_references)
        ddl_references(d, array, &log);
    else
        print_values(d, array, selection, &log);
    ddl_line(d, "}");
    close_loss_log(&log);
}
