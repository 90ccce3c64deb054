#include "cli/commands/ls/listing.h"
#include "cli/report/attribute_value.h"

static void report_attribute(const listing *l, const ls_item *it, const char *name) {
    h5q_textbuf path = {0};
    h5q_text_printf(&path, "%s@%s", it->visit->path, name);
    report_error(l->reporter, h5q_text_string(&path), &l->printer.error);
    h5q_text_free(&path);
}

void each_attribute(listing *l, const ls_item *it, attribute_fn *take, void *context) {
    h5q_json_printer *p = &l->printer;
    h5q_list *list = h5q_list_attributes(it->visit->object, H5Q_BY_NAME, &p->error);
    if (!list) {
        report_error(l->reporter, it->visit->path, &p->error);
        return;
    }
    for (size_t i = 0; h5q_list_loss(list, i); i++)
        report_error(l->reporter, it->visit->path, h5q_list_loss(list, i));
    for (size_t i = 0; i < h5q_list_count(list); i++) {
        const char *name = h5q_list_entry(list, i)->name;
        const char *only = l->settings->only_attribute;
        if (only ? strcmp(name, only) != 0 : it->decoded && h5q_view_hides_attribute(it->decoded, name))
            continue;
        h5q_object *attribute = h5q_list_open(list, i, &p->error);
        p->out->size = 0;
        bool is_whole = attribute && append_attribute_json(p, attribute);
        if (!is_whole) report_attribute(l, it, name);
        if (attribute) take(context, name, h5q_describe(attribute), is_whole ? p->out : NULL);
        h5q_close_object(attribute);
    }
    h5q_close_list(list);
}
