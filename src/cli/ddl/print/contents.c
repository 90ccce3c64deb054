/* What -n prints: a line for each link. */
#include "cli/ddl/print/printer.h"

static void start_entry(const ddl *d, const char *label, const char *path) {
    ddl_line(d, label);
    ddl_name(d, path);
}

static void add_target(const ddl *d, const char *target) {
    ddl_add(d, " -> ");
    ddl_name(d, target);
}

static void list_link(const ddl *d, const h5q_visit *v) {
    if (v->link->link == H5Q_SOFT_LINK) {
        start_entry(d, " link       ", v->path);
        add_target(d, v->link->target);
    } else if (v->link->link == H5Q_EXTERNAL_LINK) {
        start_entry(d, " ext link   ", v->path);
        add_target(d, v->link->target_file);
        ddl_add(d, " ");
        ddl_name(d, v->link->target);
    } else {
        start_entry(d, " unknown type of UD link ", v->path);
        add_target(d, "???");
    }
}

static void list_attributes(ddl *d, const h5q_visit *v) {
    h5q_list *attributes = ddl_list_attributes(d, v->object, v->path);
    for (size_t i = 0; attributes && i < h5q_list_count(attributes); i++) {
        start_entry(d, " attribute  ", v->path);
        if (v->depth) ddl_add(d, "/");
        ddl_name(d, h5q_list_entry(attributes, ddl_sorted_index(d, attributes, i))->name);
    }
    h5q_close_list(attributes);
}

static h5q_walk_choice list_entry(void *context, const h5q_visit *v) {
    static const char *const labels[] = {
        [H5Q_GROUP] = " group      ", [H5Q_DATASET] = " dataset    ", [H5Q_DATATYPE] = " datatype   "};
    ddl *d = context;
    if (!poll_streams(d->streams) || is_abandoned(d->ahead)) return H5Q_WALK_STOP;
    if (!v->object) {
        list_link(d, v);
        return H5Q_WALK_PAST;
    }
    const h5q_info *info = h5q_describe(v->object);
    ddl_note_type(d, info);
    start_entry(d, labels[info->kind], v->path);
    if (add_object(&d->shown, info)) {
        if (d->settings->lists_attributes) list_attributes(d, v);
        return H5Q_WALK_INTO;
    }
    h5q_textbuf first_path = {0};
    h5q_append_indexed_path(&first_path, paths_in_document(d->settings, info->file), info->address);
    add_target(d, h5q_text_string(&first_path));
    h5q_text_free(&first_path);
    return H5Q_WALK_PAST;
}

static void list_unnamed_types(void *context) {
    const ddl *d = context;
    const h5q_path_index *paths = paths_in_document(d->settings, d->file);
    uint64_t address;
    for (size_t i = 0; (address = h5q_unnamed_type(paths, i)) != H5Q_NO_ADDRESS; i++) {
        ddl_line(d, " datatype   /#");
        h5q_text_unsigned(ddl_text(d), address);
    }
}

void ddl_contents(ddl *d) {
    ddl_line(d, "FILE_CONTENTS {");
    ddl_defer_unnamed_types(d, list_unnamed_types);
    h5q_object *root = ddl_open_path(d, "/");
    h5q_walker walker = ddl_walker(d, list_entry);
    h5q_speculation speculation;
    if (ddl_speculation(d, list_entry, NULL, &speculation)) walker.speculation = &speculation;
    if (root) h5q_walk(&walker, root, "/");
    h5q_close_object(root);
    ddl_settle_unnamed_types(d);
    ddl_line(d, " }");
}
