/* Going through a file's links and attributes in the order that -q and -z ask for, each object once. */
#include "cli/ddl/print/printer.h"
#include "cli/text/memory.h"

static void report_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((ddl *)context)->reporter, path, error);
}

h5q_walker ddl_walker(ddl *d, h5q_enter_fn *enter) {
    return (h5q_walker){.enter = enter,
                        .fault = report_fault,
                        .context = d,
                        .order = d->settings->order,
                        .descending = d->settings->is_descending};
}

h5q_list *ddl_list_attributes(const ddl *d, const h5q_object *owner, const char *path) {
    h5q_error error;
    h5q_list *attributes = h5q_list_attributes(owner, d->settings->order, &error);
    if (!attributes) report_error(d->reporter, path, &error);
    for (size_t i = 0; attributes && h5q_list_loss(attributes, i); i++)
        report_error(d->reporter, path, h5q_list_loss(attributes, i));
    return attributes;
}

size_t ddl_sorted_index(const ddl *d, const h5q_list *attributes, size_t position) {
    return d->settings->is_descending ? h5q_list_count(attributes) - 1 - position : position;
}

bool add_object(h5q_map *set, const h5q_info *object) {
    return add_to_set(set, h5q_describe_file(object->file)->number, object->address);
}

bool is_damage(const h5q_error *error) {
    return error->code == H5Q_CORRUPT || error->code == H5Q_TRUNCATED || error->code == H5Q_NOMEM;
}

void ddl_defer_unnamed_types(ddl *d, void (*print)(void *d)) {
    /* Their attributes may have values for another stream, which has no gap. */
    if (may_speculate(d) && may_be_held_back(d->settings, d->file))
        output_leave_gap(d->streams->ddl, print, d);
    else
        print(d);
}

void ddl_note_type(ddl *d, const h5q_info *object) {
    d->met_committed_type |= object->kind == H5Q_DATASET && object->type->address != H5Q_NO_ADDRESS;
}

void ddl_settle_unnamed_types(ddl *d) {
    (d->met_committed_type ? output_fill_gap : output_drop_gap)(d->streams->ddl);
}
