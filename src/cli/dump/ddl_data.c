/* DATA blocks. */
#include "cli/dump/ddl.h"

static void print_values(ddl *d, const h5q_object *array, const h5q_range *selection, loss_log *log) {
    value_job job = {.array = array,
                     .selection = selection,
                     .style = &d->style,
                     .indent = d->indent,
                     .width = d->settings->width,
                     .shows_indices = true,
                     .lose = log_loss,
                     .context = log};
    h5q_error error;
    h5q_status status = write_values(d->values, &job, d->out, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) report_error(d->reporter, log->path, &error);
}

void ddl_data(ddl *d, const h5q_object *array, const h5q_range *selection, const char *path) {
    const h5q_info *info = h5q_describe(array);
    if (info->type->type_class == H5Q_TIME && info->kind == H5Q_DATASET) {
        ddl_line(d, "   DATA{ not yet implemented.}");
        return;
    }
    loss_log log = {.reporter = d->reporter, .path = path, .rank = info->shape->rank};
    ddl_line(d, "DATA {");
    if (info->type->type_class == H5Q_REFERENCE)
        ddl_references(d, array, selection, &log);
    else
        print_values(d, array, selection, &log);
    ddl_line(d, "}");
    close_loss_log(&log);
}
