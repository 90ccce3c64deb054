/* Comparing two objects and all below them. The trees are walked in step, with a stack of our own so that
 * depth costs no C stack. */
#include "core/base/map.h"
#include "core/model/attribute_times.h"
#include "core/model/file.h"
#include "core/model/object.h"
#include "toolkit/compare/arrays.h"
#include "toolkit/text/element.h"
#include "toolkit/text/glob.h"
#include "toolkit/text/reference_text.h"
#include "toolkit/text/type_summary.h"

/* The links or attributes of both sides, being merged by name. */
typedef struct {
    h5q_list *lists[2]; /* NULL if wholly lost */
    size_t done[2];
} list_pair;

/* The entries that have one name. */
typedef struct {
    const char *name;
    const h5q_entry *entries[2]; /* NULL where it is absent */
    const h5q_list *lists[2];
    size_t indexes[2];
} match;

/* Two groups whose links are being compared. */
typedef struct {
    h5q_object *groups[2]; /* NULL at the start, which the caller owns */
    list_pair links;
    size_t path_sizes[2];
    bool is_in_linked_file; /* an external link was followed on the way here */
} frame;

typedef struct {
    h5q_compare_job *job;
    h5q_array_comparer arrays;
    bool may_open_files;
    h5q_vector frames;
    h5q_map numbers;  /* from a file and an address to a number for that object */
    h5q_map compared; /* pairs of those numbers, so that each pair is compared once and loops end */
    h5q_textbuf paths[2];
    h5q_object_pair pair; /* at hand */
} tree_walk;

/* Call this whenever the paths have changed. */
static bool take_paths(tree_walk *w) {
    for (int side = 0; side < 2; side++) {
        w->pair.paths[side] = h5q_text_string(&w->paths[side]);
        h5q_text_is_whole(&w->paths[side], &w->job->error);
    }
    return h5q_ok(&w->job->error);
}

static bool proceed(tree_walk *w) {
    return h5q_is_comparing(w->job) && h5q_advance(&w->job->progress, 0, &w->job->error);
}

/* Tell a difference whose sides are these texts, of which an empty one is absent, and free them. */
static void tell_sides(tree_walk *w, h5q_difference *difference, h5q_textbuf sides[2]) {
    for (int side = 0; side < 2; side++) {
        difference->sides[side] = sides[side].size ? h5q_text_string(&sides[side]) : NULL;
        h5q_text_is_whole(&sides[side], &w->job->error);
    }
    h5q_tell_difference(w->job, &w->pair, difference);
    for (int side = 0; side < 2; side++) h5q_text_free(&sides[side]);
}

/* ---- Lists ---- */

typedef h5q_list *list_fn(const h5q_object *, h5q_order, h5q_error *);

static list_pair open_lists(tree_walk *w, h5q_object *const objects[2], list_fn *open) {
    list_pair p = {0};
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        const h5q_list *list = p.lists[side] = open(objects[side], H5Q_BY_NAME, &error);
        if (!list) h5q_tell_fault(w->job, &w->pair, side, &error);
        for (size_t i = 0; list && h5q_list_loss(list, i); i++)
            h5q_tell_fault(w->job, &w->pair, side, h5q_list_loss(list, i));
    }
    return p;
}

static void close_lists(list_pair *p) {
    for (int side = 0; side < 2; side++) h5q_close_list(p->lists[side]);
}

/* A name that a damaged list lacks may just be lost, so it is passed over rather than called absent. */
static bool next_match(list_pair *p, match *found) {
    while (p->lists[0] && p->lists[1]) {
        const h5q_entry *a = h5q_list_entry(p->lists[0], p->done[0]);
        const h5q_entry *b = h5q_list_entry(p->lists[1], p->done[1]);
        if (!a && !b) break;
        int order = a ? -1 : 1; /* which side's name comes first */
        if (a && b) order = strcmp(a->name, b->name);
        *found = (match){(order <= 0 ? a : b)->name,
                         {order <= 0 ? a : NULL, order >= 0 ? b : NULL},
                         {p->lists[0], p->lists[1]},
                         {p->done[0], p->done[1]}};
        p->done[0] += order <= 0;
        p->done[1] += order >= 0;
        if (order == 0 || !h5q_list_loss(p->lists[order < 0], 0)) return true;
    }
    return false;
}

/* Open the attributes or hard links of a match, and with `follows` its soft and external links too. Any other
 * object stays NULL. False if one is unreadable. */
static bool open_match(tree_walk *w, const match *m, bool follows, h5q_object *objects[2]) {
    bool are_open = true;
    for (int side = 0; side < 2; side++) {
        const h5q_entry *entry = m->entries[side];
        objects[side] = NULL;
        if (!entry || entry->link == H5Q_USER_LINK || (entry->link != H5Q_HARD_LINK && !follows)) continue;
        h5q_error error;
        objects[side] = h5q_list_open(m->lists[side], m->indexes[side], &error);
        if (!objects[side]) h5q_tell_fault(w->job, &w->pair, side, &error);
        are_open &= objects[side] != NULL;
    }
    return are_open;
}

/* ---- Objects ---- */

static void append_kind(h5q_textbuf *t, const h5q_object *object, const h5q_entry *link) {
    static const char *const kinds[] = {[H5Q_GROUP] = "group",
                                        [H5Q_DATASET] = "dataset",
                                        [H5Q_DATATYPE] = "datatype",
                                        [H5Q_ATTRIBUTE] = "attribute"};
    if (object)
        h5q_text_add(t, kinds[h5q_describe(object)->kind]);
    else if (link && link->link == H5Q_SOFT_LINK)
        h5q_text_printf(t, "soft link to %s", link->target);
    else if (link && link->link == H5Q_EXTERNAL_LINK)
        h5q_text_printf(t, "external link to %s:%s", link->target_file, link->target);
    else if (link)
        h5q_text_printf(t, "user-defined link of class %u", link->user_class);
}

/* True if both are objects of one kind, whose contents remain to be compared. */
static bool compare_kinds(tree_walk *w, h5q_object *const objects[2], const h5q_entry *const links[2]) {
    if (objects[0] && objects[1] && h5q_describe(objects[0])->kind == h5q_describe(objects[1])->kind)
        return true;
    h5q_textbuf kinds[2] = {{0}};
    for (int side = 0; side < 2; side++) append_kind(&kinds[side], objects[side], links[side]);
    tell_sides(w, &(h5q_difference){.kind = H5Q_OBJECTS_DIFFER}, kinds);
    return false;
}

static void tell_type_difference(void *context, const char *member, h5q_textbuf summaries[2]) {
    tell_sides(context, &(h5q_difference){.kind = H5Q_TYPES_DIFFER, .member = member}, summaries);
}

/* The length of the dotted name that `list` starts with, of a member of either compound. */
static size_t match_field(const h5q_type *a, const h5q_type *b, const char *list) {
    h5q_member member;
    return h5q_max(h5q_match_member(a, list, &member), h5q_match_member(b, list, &member));
}

/* Add the members that the options name to `chosen`. A misspelt one is a fault, as it would otherwise let the
 * tables pass as equal. */
static void choose_fields(tree_walk *w, const h5q_type *a, const h5q_type *b, h5q_arena *arena,
                          h5q_vector *chosen) {
    h5q_error *err = &w->job->error;
    for (const char *const *entry = w->job->options.fields; *entry; entry++) {
        const char *list = *entry;
        do {
            size_t length = match_field(a, b, list);
            if (length) {
                const char *name = h5q_arena_copy(arena, list, length, err);
                if (!name || !h5q_vector_add(chosen, &name, sizeof name, err)) return;
            } else {
                h5q_error error;
                length = strcspn(list, ",");
                h5q_set_error(h5q_clear(&error), H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "it has no member \"%.*s\"",
                              (int)length, list);
                h5q_tell_fault(w->job, &w->pair, 0, &error);
            }
            list += length;
        } while (*list++);
    }
}

static void pair_chosen_fields(tree_walk *w, const h5q_info *a, const h5q_info *b, paired_types *types) {
    const h5q_compare_options *options = &w->job->options;
    type_observer observer = {tell_type_difference, w, options->ignore_types, NULL};
    h5q_arena names = {.budget = UINT64_MAX};
    h5q_vector fields = {0};
    if (options->fields && *options->fields && a->kind == H5Q_DATASET &&
        a->type->type_class == H5Q_COMPOUND && b->type->type_class == H5Q_COMPOUND) {
        choose_fields(w, a->type, b->type, &names, &fields);
        observer.fields = &fields;
    }
    h5q_pair_types(a->type, b->type, &observer, types, &w->job->error);
    h5q_vector_free(&fields);
    h5q_arena_free(&names);
}

/* The types, shapes and values of anything but groups. */
static void compare_data(tree_walk *w, h5q_object *const objects[2]) {
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        if (h5q_interpret_times(objects[side], &error)) continue;
        h5q_tell_fault(w->job, &w->pair, side, &error);
        return;
    }
    const h5q_info *a = h5q_describe(objects[0]), *b = h5q_describe(objects[1]);
    paired_types types;
    pair_chosen_fields(w, a, b, &types);
    if (a->shape && h5q_is_comparing(w->job)) {
        if (!h5q_is_same_shape(a->shape, b->shape)) {
            h5q_textbuf summaries[2] = {{0}};
            h5q_append_shape_summary(&summaries[0], a->shape);
            h5q_append_shape_summary(&summaries[1], b->shape);
            tell_sides(w, &(h5q_difference){.kind = H5Q_SHAPES_DIFFER, .shapes = {a->shape, b->shape}},
                       summaries);
        } else if (types.root->method != NOT_COMPARABLE) {
            h5q_compare_arrays(&w->arrays, &w->pair, types.root);
        }
    }
    h5q_free_paired_types(&types);
}

/* All of two objects or attributes of one kind, but for their own attributes and links. */
static void compare_pair(tree_walk *w, h5q_object *const objects[2]) {
    const h5q_compare_observer *observer = &w->job->observer;
    for (int side = 0; side < 2; side++) w->pair.objects[side] = objects[side];
    if (observer->begin_pair) observer->begin_pair(observer->context, &w->pair);
    if (h5q_describe(objects[0])->kind != H5Q_GROUP) compare_data(w, objects);
    if (observer->end_pair) observer->end_pair(observer->context, &w->pair);
}

static void compare_attributes(tree_walk *w, h5q_object *const owners[2]) {
    list_pair attributes = open_lists(w, owners, h5q_list_attributes);
    for (match m; next_match(&attributes, &m) && proceed(w);) {
        if (h5q_fits_any_glob(w->job->options.ignore_attributes, m.name)) continue;
        w->pair.attribute = m.name;
        h5q_object *objects[2];
        if (open_match(w, &m, false, objects) && compare_kinds(w, objects, m.entries))
            compare_pair(w, objects);
        for (int side = 0; side < 2; side++) h5q_close_object(objects[side]);
    }
    w->pair.attribute = NULL;
    close_lists(&attributes);
}

/* Links may lead to other files, so an address alone does not identify an object. */
static uint64_t number_of(tree_walk *w, const h5q_info *object) {
    unsigned file = h5q_describe_file(object->file)->number;
    uint64_t number = h5q_map_get(&w->numbers, file, object->address);
    if (number) return number;
    number = w->numbers.count + 1;
    h5q_map_put(&w->numbers, file, object->address, number, &w->job->error);
    return number;
}

/* Returns the frame for their links if they are groups that were not compared before. */
static frame *compare_objects(tree_walk *w, h5q_object *const objects[2]) {
    const h5q_info *a = h5q_describe(objects[0]), *b = h5q_describe(objects[1]);
    if (!h5q_map_add(&w->compared, number_of(w, a), number_of(w, b), &w->job->error)) return NULL;
    compare_pair(w, objects);
    if (a->kind != H5Q_ATTRIBUTE) compare_attributes(w, objects);
    frame *f = a->kind == H5Q_GROUP ? h5q_vector_push(&w->frames, sizeof *f, &w->job->error) : NULL;
    if (f)
        *f = (frame){.links = open_lists(w, objects, h5q_list_links),
                     .path_sizes = {w->paths[0].size, w->paths[1].size}};
    return f;
}

/* ---- Links ---- */

/* A pattern may fit the link's name or either side's path, with or without a slash at either end. */
static bool is_excluded(tree_walk *w, const char *name) {
    const char *const *patterns = w->job->options.exclude;
    if (h5q_fits_any_glob(patterns, name)) return true;
    for (; patterns && *patterns; patterns++)
        for (int side = 0; side < 2; side++)
            if (h5q_path_fits_glob(*patterns, w->pair.paths[side], &w->job->error)) return true;
    return false;
}

/* Whether both are soft, external or user-defined links with the same text. */
static bool have_same_text(const h5q_entry *a, const h5q_entry *b) {
    if (!a || !b || a->link != b->link || a->link == H5Q_HARD_LINK) return false;
    if (a->link == H5Q_USER_LINK) return a->user_class == b->user_class;
    return strcmp(a->target, b->target) == 0 &&
           (a->link == H5Q_SOFT_LINK || strcmp(a->target_file, b->target_file) == 0);
}

/* Whether both are external links that only spell the name of one file differently, as a copy in another
 * folder must. */
static bool name_one_target(const tree_walk *w, const match *m) {
    const h5q_entry *a = m->entries[0], *b = m->entries[1];
    if (!w->may_open_files || !a || !b || a->link != H5Q_EXTERNAL_LINK || b->link != H5Q_EXTERNAL_LINK ||
        strcmp(a->target, b->target) != 0)
        return false;
    h5q_object *targets[2];
    for (int side = 0; side < 2; side++)
        targets[side] = h5q_list_open(m->lists[side], m->indexes[side], NULL);
    bool is_one = targets[0] && targets[1];
    if (is_one) {
        const h5q_info *first = h5q_describe(targets[0]), *second = h5q_describe(targets[1]);
        is_one = first->address == second->address &&
                 memcmp(first->file->identity, second->file->identity, sizeof first->file->identity) == 0;
    }
    for (int side = 0; side < 2; side++) h5q_close_object(targets[side]);
    return is_one;
}

static bool both_dangle(const match *m) {
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        h5q_close_object(h5q_list_open(m->lists[side], m->indexes[side], &error));
        if (error.code != H5Q_NOT_FOUND) return false;
    }
    return true;
}

/* Whether to compare what two links with the same text lead to. The walk meets the target of a soft link
 * anyway, except in a linked file, of which it may see only a part. */
static bool should_follow(const tree_walk *w, const frame *parent, const match *m) {
    h5q_link link = m->entries[0]->link;
    if (link == H5Q_USER_LINK) return false;
    if (w->job->options.follow_links) return true;
    return link == H5Q_EXTERNAL_LINK ? w->may_open_files : parent->is_in_linked_file && !both_dangle(m);
}

static void compare_links(tree_walk *w, const frame *parent, const match *m) {
    for (int side = 0; side < 2; side++) {
        h5q_textbuf *path = &w->paths[side];
        path->size = parent->path_sizes[side];
        h5q_extend_path(path, m->name);
    }
    if (!take_paths(w) || is_excluded(w, m->name)) return;

    /* A link that only one side has is a difference wherever it leads, so it is not followed. */
    bool follows = w->job->options.follow_links && m->entries[0] && m->entries[1];
    if (have_same_text(m->entries[0], m->entries[1]) || name_one_target(w, m)) {
        follows = should_follow(w, parent, m);
        if (!follows) return;
    }
    bool is_in_linked_file =
        parent->is_in_linked_file || (follows && m->entries[0]->link == H5Q_EXTERNAL_LINK);
    h5q_object *objects[2];
    frame *entered = NULL;
    if (open_match(w, m, follows, objects) && compare_kinds(w, objects, m->entries))
        entered = compare_objects(w, objects);
    if (entered) {
        memcpy(entered->groups, objects, sizeof objects);
        entered->is_in_linked_file = is_in_linked_file;
    } else {
        for (int side = 0; side < 2; side++) h5q_close_object(objects[side]);
    }
}

bool h5q_compare_trees(h5q_compare_job *job, h5q_object *const starts[2]) {
    if (!h5q_start_comparing(job)) return false;
    job->has_begun = true;
    tree_walk w = {.job = job, .arrays = {.job = job}, .may_open_files = true};
    const char *paths[2] = {job->options.path, job->options.path_in_b};
    for (int side = 0; side < 2; side++) {
        w.arrays.files[side] = h5q_describe(starts[side])->file;
        w.may_open_files &= !w.arrays.files[side]->set->options.no_external;
        h5q_text_printf(&w.paths[side], "%s%s", *paths[side] == '/' ? "" : "/", paths[side]);
    }
    if (take_paths(&w) && compare_kinds(&w, starts, (const h5q_entry *[]){NULL, NULL}))
        compare_objects(&w, starts);
    while (w.frames.count) {
        frame *top = (frame *)w.frames.items + w.frames.count - 1;
        match m;
        if (next_match(&top->links, &m) && proceed(&w)) {
            compare_links(&w, top, &m);
            continue;
        }
        close_lists(&top->links);
        for (int side = 0; side < 2; side++) h5q_close_object(top->groups[side]);
        w.frames.count--;
    }
    for (int side = 0; side < 2; side++) h5q_text_free(&w.paths[side]);
    h5q_map_free(&w.numbers);
    h5q_map_free(&w.compared);
    h5q_vector_free(&w.frames);
    h5q_free_array_comparer(&w.arrays);
    return h5q_ok(&job->error);
}
