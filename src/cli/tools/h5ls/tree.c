/* The line of each object and link, as the walker meets them. */
#include "cli/text/memory.h"
#include "cli/tools/h5ls/lister.h"
#include "cli/tools/link_texts.h"
#include "core/model/walk.h"

#include <stdlib.h>

/* What all walks of one operand share: its own, and one for each link that is followed. */
typedef struct {
    lister *lister;
    size_t path_start;  /* a name is shown from this byte of its path on */
    size_t base_length; /* of the operand's path; the names inside a group are shown from there */
    link_texts followed;
    unsigned depth; /* of links followed inside one another */
    bool has_dangling_link;
} listing;

typedef struct {
    listing *listing;
    lister *lister;
    bool shows_start;    /* a group's links may be listed without the group itself */
    bool is_link_target; /* the start has no line of its own, but goes in braces after the link */
    bool enters_start;
    h5q_map groups;      /* those that were entered */
    h5q_map first_paths; /* from an object with several links to a position in `paths`, plus 1 */
    h5q_textbuf paths;
} tree_walk;

static void list_name(const listing *list, const lister *l, const char *path, const char *remark) {
    enum { NAME_WIDTH = 24 };
    h5q_textbuf *t = listed_text(l);
    const char *name = path + h5q_min(list->path_start, strlen(path)), *slash = strrchr(name, '/');
    size_t taken = 0;
    if (!l->settings->shows_full_names) {
        if (slash) name = slash + 1;
    } else if (l->settings->shows_file_names) {
        taken = append_listed_name(t, l->reporter->file, true) + append_listed_name(t, "/", true);
    }
    taken += append_listed_name(t, name, true) + strlen(remark);
    h5q_text_spaces(t, taken < NAME_WIDTH ? NAME_WIDTH - taken : 0);
    h5q_text_add(t, remark);
    h5q_text_char(t, ' ');
}

static void list_shape(const lister *l, const h5q_info *dataset) {
    h5q_textbuf *t = listed_text(l);
    const h5q_shape *shape = dataset->shape;
    unsigned length_size = h5q_describe_file(dataset->file)->length_size;
    h5q_text_add(t, " {");
    if (!shape->rank) h5q_text_add(t, shape->is_null ? "NULL" : "SCALAR");
    for (unsigned d = 0; d < shape->rank; d++) {
        if (d) h5q_text_add(t, ", ");
        h5q_text_unsigned(t, shape->dims[d]);
        uint64_t most = shape->max_dims[d];
        /* In a file with lengths of under 8 bytes, libhdf5 takes the mark for "unlimited" as a number. */
        if (most == H5Q_UNLIMITED && length_size < 8) most >>= 64 - 8 * length_size;
        if (most == H5Q_UNLIMITED) {
            h5q_text_add(t, "/Inf");
        } else if (most != shape->dims[d] || l->settings->is_verbose) {
            h5q_text_char(t, '/');
            h5q_text_unsigned(t, most);
        }
    }
    h5q_text_char(t, '}');
}

/* The path under which this walk has met the object before, or NULL. Like libhdf5, it trusts the count of
 * links. */
static const char *earlier_path(tree_walk *w, const h5q_info *object, const char *path) {
    if (object->link_count <= 1) return NULL;
    uint64_t position = h5q_map_get(&w->first_paths, 0, object->address);
    if (position) return w->paths.data + position - 1;
    must_put(&w->first_paths, 0, object->address, w->paths.size + 1);
    h5q_text_append(&w->paths, path, strlen(path) + 1);
    return NULL;
}

static void list_object(tree_walk *w, const h5q_visit *visit, const char *same_as) {
    static const char *const kinds[] = {
        [H5Q_GROUP] = "Group", [H5Q_DATASET] = "Dataset", [H5Q_DATATYPE] = "Type"};
    lister *l = w->lister;
    h5q_textbuf *t = listed_text(l);
    const h5q_info *info = h5q_describe(visit->object);
    bool is_in_braces = w->is_link_target && visit->depth == 0;
    if (is_in_braces)
        h5q_text_char(t, '{');
    else
        list_name(w->listing, l, visit->path, "");
    h5q_text_add(t, kinds[info->kind]);
    if (info->kind == H5Q_DATASET && !same_as) list_shape(l, info);
    if (same_as) {
        h5q_text_add(t, ", same as ");
        append_listed_name(t, same_as, true);
    }
    if (!is_in_braces || l->settings->is_verbose) h5q_text_char(t, '\n');
    if (!same_as) list_details(l, visit->object, visit->path);
    if (is_in_braces) h5q_text_add(t, "}\n");
}

static void walk_from(listing *list, const h5q_object *start, const char *path, tree_walk w);

static void follow_link(listing *list, const h5q_list *links, size_t index, const char *path) {
    enum { DEEPEST = 256 }; /* each costs C stack */
    lister *l = list->lister;
    h5q_error error = {
        .code = H5Q_LIMIT, .offset = H5Q_NO_ADDRESS, .what = "too many links lead here in a row"};
    h5q_object *target = list->depth < DEEPEST ? h5q_list_open(links, index, &error) : NULL;
    list->has_dangling_link |= !target;
    if (!add_link_text(&list->followed, h5q_list_entry(links, index))) {
        h5q_text_add(listed_text(l), " {Already Visited}\n");
    } else if (target) {
        h5q_text_char(listed_text(l), ' ');
        list->depth++;
        walk_from(list, target, path,
                  (tree_walk){.shows_start = true,
                              .is_link_target = true,
                              .enters_start = l->settings->is_recursive});
        list->depth--;
    } else {
        h5q_text_add(listed_text(l), " {**NOT FOUND**}\n");
        if (error.code == H5Q_CORRUPT || error.code == H5Q_TRUNCATED || list->depth == DEEPEST)
            report_error(l->reporter, path, &error);
    }
    h5q_close_object(target);
}

static void list_link(listing *list, lister *l, const h5q_list *links, size_t index, const char *path) {
    h5q_textbuf *t = listed_text(l);
    const h5q_entry *link = h5q_list_entry(links, index);
    escaping mode = l->out->is_terminal ? ESCAPE_CONTROLS : ESCAPE_FEW;
    list_name(list, l, path, "");
    if (link->link == H5Q_USER_LINK) {
        h5q_text_add(t, "UD Link {cannot follow UD links}\n");
        return;
    }
    bool is_soft = link->link == H5Q_SOFT_LINK;
    h5q_text_add(t, is_soft ? "Soft Link {" : "External Link {");
    if (!is_soft) {
        append_name(t, link->target_file, mode);
        h5q_text_add(t, link->target[0] == '/' ? "/" : "//");
    }
    append_name(t, link->target, mode);
    h5q_text_char(t, '}');
    if (l->settings->follows_soft_links || (!is_soft && l->settings->follows_external_links))
        follow_link(list, links, index, path);
    else
        h5q_text_char(t, '\n');
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    tree_walk *w = context;
    if (!output_poll(w->lister->out)) return H5Q_WALK_STOP;
    if (!visit->object) {
        list_link(w->listing, w->lister, visit->siblings, visit->index, visit->path);
        return H5Q_WALK_PAST;
    }
    const h5q_info *info = h5q_describe(visit->object);
    const char *same_as = earlier_path(w, info, visit->path);
    if (visit->depth || w->shows_start) list_object(w, visit, same_as);
    bool enters = visit->depth ? w->lister->settings->is_recursive : w->enters_start;
    return enters && info->kind == H5Q_GROUP && add_to_set(&w->groups, 0, info->address) ? H5Q_WALK_INTO
                                                                                         : H5Q_WALK_PAST;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((tree_walk *)context)->lister->reporter, path, error);
}

/* ---- Many objects on all threads ---- */

/* Some links of a large group, listed into memory ahead of their turn. */
typedef struct {
    tree_walk walk; /* must come first, as `enter` takes a part for a walk */
    lister lister;
    output out;
    reporter reporter;
} part;

static void keep_message(reporter *r, const h5q_error *message, bool is_warning) {
    (void)message, (void)is_warning;
    r->failed = true;
}

static void *new_part(void *context) {
    enum { MOST_BYTES = 512 << 10 };
    const tree_walk *w = context;
    part *p = must_allocate(1, sizeof *p);
    p->reporter = (reporter){.file = w->lister->reporter->file, .divert = keep_message};
    p->out = (output){.is_terminal = w->lister->out->is_terminal, .holds = MOST_BYTES};
    p->lister = *w->lister;
    p->lister.out = &p->out;
    p->lister.reporter = &p->reporter;
    p->walk = (tree_walk){.listing = w->listing, .lister = &p->lister};
    return p;
}

static void free_part(void *result) {
    part *p = result;
    h5q_text_free(&p->out.buffer);
    h5q_map_free(&p->walk.groups);
    free(p);
}

static void begin_part(void *result) {
    part *p = result;
    h5q_map_free(&p->walk.groups);
    p->out.buffer.size = 0;
    p->out.failure = 0;
    p->reporter.failed = false;
}

/* What is shown for an object with several links depends on what came before. */
static h5q_walk_choice enter_ahead(void *result, const h5q_visit *visit) {
    if (visit->object && h5q_describe(visit->object)->link_count > 1) return H5Q_WALK_STOP;
    return enter(result, visit);
}

static bool commit_part(void *context, void *result) {
    tree_walk *w = context;
    const part *p = result;
    if (p->reporter.failed || p->out.failure || w->lister->out->failure) return false;
    uint64_t zero, address;
    for (size_t at = 0; h5q_map_next(&p->walk.groups, &at, &zero, &address);)
        if (h5q_map_get(&w->groups, 0, address)) return false;
    for (size_t at = 0; h5q_map_next(&p->walk.groups, &at, &zero, &address);)
        add_to_set(&w->groups, 0, address);
    output_write(w->lister->out, p->out.buffer.data, p->out.buffer.size);
    return true;
}

static uint64_t bytes_listed(void *context) {
    return output_size(((const tree_walk *)context)->lister->out);
}

static const h5q_speculation speculation = {.new_result = new_part,
                                            .free_result = free_part,
                                            .begin = begin_part,
                                            .enter = enter_ahead,
                                            .commit = commit_part,
                                            .amount_made = bytes_listed,
                                            .part_amount = 16 << 10};

/* ---- The start ---- */

static void walk_from(listing *list, const h5q_object *start, const char *path, tree_walk w) {
    const h5ls_settings *settings = list->lister->settings;
    w.listing = list;
    w.lister = list->lister;
    if (w.enters_start && h5q_describe(start)->kind == H5Q_GROUP) list->path_start = list->base_length;
    bool may_speculate =
        !settings->shows_values && !settings->follows_soft_links && !settings->follows_external_links;
    h5q_walker walker = {.enter = enter,
                         .fault = note_fault,
                         .context = &w,
                         .speculation = may_speculate ? &speculation : NULL,
                         .needs = (settings->is_verbose ? H5Q_NEEDS_ATTRIBUTES | H5Q_NEEDS_CHUNK_INDEX : 0U) |
                                  (settings->shows_values ? H5Q_NEEDS_VALUES : 0U),
                         .depth_limit = settings->is_recursive ? 0 : 2};
    h5q_walk(&walker, start, path);
    h5q_map_free(&w.groups);
    h5q_map_free(&w.first_paths);
    h5q_text_free(&w.paths);
}

static void list_start(listing *list, const h5q_object *start, const char *path, bool is_named) {
    const h5ls_settings *settings = list->lister->settings;
    bool enters = h5q_describe(start)->kind == H5Q_GROUP && !settings->lists_groups_themselves;
    walk_from(
        list, start, path,
        (tree_walk){.shows_start = !enters || (settings->is_recursive && !is_named), .enters_start = enters});
}

bool list_path(lister *l, const char *path) {
    listing list = {.lister = l, .path_start = path != NULL};
    if (path) list.base_length = strlen(path) - (path[strlen(path) - 1] == '/');
    h5q_error error;
    h5q_object *root = h5q_open_object(l->file, "/", &error), *start = NULL;
    h5q_list *link = root && path ? h5q_find_link(root, path, &error) : NULL;
    bool is_symbolic = link && h5q_list_entry(link, 0)->link != H5Q_HARD_LINK;
    if (is_symbolic) {
        list_link(&list, l, link, 0, path);
    } else if (root && (start = h5q_open_object(l->file, path ? path : "/", &error))) {
        list_start(&list, start, path ? path : "/", path != NULL);
    } else {
        list_name(&list, l, path ? path : "/", "**NOT FOUND**");
        if (error.code != H5Q_NOT_FOUND) report_error(l->reporter, path, &error);
    }
    h5q_close_object(start);
    h5q_close_list(link);
    h5q_close_object(root);
    free_link_texts(&list.followed);
    return (is_symbolic || start) && !(list.has_dangling_link && l->settings->refuses_dangling_links);
}
