/* What -N finds. As in h5dump, an object matches by its absolute path, a link by its path from the root, and
 * an attribute by its name alone. */
#include "cli/ddl/print/printer.h"
#include "core/base/error.h"
#include "core/model/has_attribute.h"
#include "toolkit/text/suggestion.h"

typedef struct {
    ddl *ddl;
    const char *wanted;
    h5q_textbuf attribute_name;
    h5q_map seen;
    bool has_match;
    h5q_textbuf near_miss; /* the first path that ends with what is wanted */
} search;

/* A relative path starts at the owner. An absolute one is printed once for each owner, as h5dump does. */
static void match_attribute(search *s, const h5q_visit *v) {
    if (!h5q_has_attribute(v->object, h5q_text_string(&s->attribute_name))) return;
    h5q_textbuf path = {0};
    if (s->wanted[0] != '/') h5q_text_printf(&path, "%s/", v->depth ? v->escaped_path : "");
    h5q_text_add(&path, s->wanted);
    ddl_attribute_at(s->ddl, h5q_text_string(&path));
    h5q_text_free(&path);
    s->has_match = true;
}

static void note_near_miss(search *s, const char *path) {
    const char *tail = s->wanted + (s->wanted[0] == '/');
    size_t size = strlen(path), tail_size = strlen(tail);
    if (!s->near_miss.size && size > tail_size && path[size - tail_size - 1] == '/' &&
        strcmp(path + size - tail_size, tail) == 0)
        h5q_text_add(&s->near_miss, path);
}

static h5q_walk_choice match(void *context, const h5q_visit *v) {
    search *s = context;
    if (!poll_streams(s->ddl->streams)) return H5Q_WALK_STOP;
    note_near_miss(s, v->path);
    if (v->object) match_attribute(s, v);
    size_t start = !v->object && s->wanted[0] != '/';
    if (strcmp(v->path + start, s->wanted) == 0 || strcmp(v->escaped_path + start, s->wanted) == 0) {
        s->has_match = true;
        if (v->object)
            ddl_tree(s->ddl, v->object, v->path);
        else if (v->link->link != H5Q_USER_LINK)
            ddl_link(s->ddl, v->link, s->wanted);
    }
    return v->object && add_object(&s->seen, h5q_describe(v->object)) ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

static void report_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((search *)context)->ddl->reporter, path, error);
}

static void warn_of_no_match(search *s) {
    h5q_error warning = {0};
    h5q_set_error(&warning, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "nothing matches '%s'", s->wanted);
    if (s->near_miss.size)
        h5q_add_suggestion(&warning, h5q_text_string(&s->near_miss));
    else
        h5q_suggest_path(s->ddl->file, s->wanted, &warning);
    report_warning(s->ddl->reporter, &warning);
}

void ddl_search(ddl *d, const char *wanted) {
    h5q_object *root = ddl_open_path(d, "/");
    if (!root) return;
    search s = {.ddl = d, .wanted = wanted};
    split_last_name(wanted, &s.attribute_name);
    h5q_walk(&(h5q_walker){.enter = match,
                           .fault = report_fault,
                           .context = &s,
                           .order = d->settings->order,
                           .descending = d->settings->is_descending},
             root, "/");
    if (!s.has_match) warn_of_no_match(&s);
    h5q_text_free(&s.attribute_name);
    h5q_text_free(&s.near_miss);
    h5q_map_free(&s.seen);
    h5q_close_object(root);
}
