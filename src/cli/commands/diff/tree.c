/* The two trees are walked in step, with a stack of our own so that depth costs no C stack. */
#include "cli/commands/diff/tree.h"

#include "cli/text/memory.h"
#include "core/model/attribute_times.h"
#include "toolkit/text/glob.h"
#include "toolkit/text/reference_text.h"

#include <inttypes.h>

/* The links or attributes of both sides, being merged by name. */
typedef struct {
    h5q_list *lists[2]; /* NULL if wholly lost */
    size_t done[2];
} merger;

/* One name of a merger. */
typedef struct {
    const char *name;
    const h5q_entry *entries[2]; /* NULL where it is absent */
    const h5q_list *lists[2];
    size_t indexes[2];
} match;

typedef struct {
    h5q_object *groups[2]; /* NULL at the start, which the caller owns */
    merger links;
    size_t path_sizes[2];
} frame;

typedef struct {
    const diff_rules *rules;
    reporter *reporters;
    findings *findings;
    value_scanner *values;
    h5q_vector frames;
    h5q_map numbers;  /* from a file and an address to a number for that object */
    h5q_map compared; /* pairs of those numbers, so that each pair is compared once and loops end */
    h5q_textbuf paths[2];
    const char *attribute; /* at hand, or NULL */
    uint64_t unfollowed;   /* pairs of external links that were found alike by their text alone */
    h5q_textbuf first_unfollowed;
} comparison;

static subject subject_of(comparison *c) {
    return (subject){{h5q_text_string(&c->paths[0]), h5q_text_string(&c->paths[1])}, c->attribute};
}

static bool should_stop(const comparison *c) {
    return c->findings->out.failure || (c->rules->stops_at_first && c->findings->count);
}

static void report(comparison *c, int side, const h5q_error *error) {
    subject s = subject_of(c);
    h5q_textbuf name = {0};
    append_subject(&name, &s, side);
    report_error(&c->reporters[side], h5q_text_string(&name), error);
    h5q_text_free(&name);
}

/* ---- Lists ---- */

typedef h5q_list *lister(const h5q_object *, h5q_order, h5q_error *);

static merger open_merger(comparison *c, h5q_object *const objects[2], lister *list) {
    merger m = {0};
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        const h5q_list *l = m.lists[side] = list(objects[side], H5Q_BY_NAME, &error);
        if (!l) report(c, side, &error);
        for (size_t i = 0; l && h5q_list_loss(l, i); i++) report(c, side, h5q_list_loss(l, i));
    }
    return m;
}

static void close_merger(merger *m) {
    for (int side = 0; side < 2; side++) h5q_close_list(m->lists[side]);
}

/* A name that a damaged list lacks may just be lost, so it is passed over rather than called absent. */
static bool next_match(merger *m, match *found) {
    while (m->lists[0] && m->lists[1]) {
        const h5q_entry *a = h5q_list_entry(m->lists[0], m->done[0]),
                        *b = h5q_list_entry(m->lists[1], m->done[1]);
        if (!a && !b) break;
        int order = a ? -1 : 1; /* which side's name comes first */
        if (a && b) order = strcmp(a->name, b->name);
        *found = (match){(order <= 0 ? a : b)->name,
                         {order <= 0 ? a : NULL, order >= 0 ? b : NULL},
                         {m->lists[0], m->lists[1]},
                         {m->done[0], m->done[1]}};
        m->done[0] += order <= 0;
        m->done[1] += order >= 0;
        if (order == 0 || !h5q_list_loss(m->lists[order < 0], 0)) return true;
    }
    return false;
}

/* A link that only one side has is a difference wherever it leads, so it is not followed. */
static bool should_open(const comparison *c, const match *m, int side) {
    const h5q_entry *entry = m->entries[side];
    if (!entry) return false;
    if (c->attribute || entry->link == H5Q_HARD_LINK) return true;
    return c->rules->follows_links && entry->link != H5Q_USER_LINK && m->entries[!side];
}

/* An object stays NULL where there is nothing to open. False if one is lost. */
static bool open_match(comparison *c, const match *m, h5q_object *objects[2]) {
    bool are_open = true;
    for (int side = 0; side < 2; side++) {
        objects[side] = NULL;
        if (!should_open(c, m, side)) continue;
        h5q_error error;
        objects[side] = h5q_list_open(m->lists[side], m->indexes[side], &error);
        if (!objects[side]) report(c, side, &error);
        are_open &= objects[side] != NULL;
    }
    return are_open;
}

/* ---- Patterns ---- */

static bool is_ignored_attribute(const comparison *c, const char *name) {
    const char *const *patterns = c->rules->ignored_attributes.items;
    for (size_t i = 0; i < c->rules->ignored_attributes.count; i++)
        if (h5q_fits_glob(patterns[i], name)) return true;
    return false;
}

/* A pattern may fit the link's name or either side's path, with or without a slash at either end. */
static bool is_excluded(comparison *c, const char *name) {
    const char *const *patterns = c->rules->excluded.items;
    for (size_t i = 0; i < c->rules->excluded.count; i++) {
        if (h5q_fits_glob(patterns[i], name)) return true;
        for (int side = 0; side < 2; side++)
            if (h5q_path_fits_glob(patterns[i], h5q_text_string(&c->paths[side]), &(h5q_error){0}))
                return true;
    }
    return false;
}

/* ---- Objects ---- */

static void describe(h5q_textbuf *t, const h5q_object *object, const h5q_entry *link) {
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
static bool compare_kinds(comparison *c, h5q_object *const objects[2], const h5q_entry *const links[2]) {
    h5q_textbuf texts[2] = {{0}};
    const char *kinds[2];
    for (int side = 0; side < 2; side++) {
        describe(&texts[side], objects[side], links[side]);
        kinds[side] = texts[side].size ? h5q_text_string(&texts[side]) : NULL;
    }
    bool are_alike = kinds[0] && kinds[1] && strcmp(kinds[0], kinds[1]) == 0;
    subject s = subject_of(c);
    if (!are_alike) print_object_difference(c->findings, &s, kinds);
    if (are_alike && !objects[0] && links[0]->link == H5Q_EXTERNAL_LINK && c->unfollowed++ == 0)
        append_located_subject(&c->first_unfollowed, c->findings, &s, 0);
    for (int side = 0; side < 2; side++) h5q_text_free(&texts[side]);
    return are_alike && objects[0] && objects[1];
}

static void note_type_difference(void *context, const char *member, const char *const summaries[2]) {
    comparison *c = context;
    subject s = subject_of(c);
    print_type_difference(c->findings, &s, member, summaries);
}

static bool same_shape(const h5q_shape *a, const h5q_shape *b) {
    return a->is_null == b->is_null && a->rank == b->rank &&
           (!a->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0);
}

static void compare_arrays(comparison *c, h5q_object *const arrays[2], const pairing *p) {
    const h5q_shape *shapes[2] = {h5q_describe(arrays[0])->shape, h5q_describe(arrays[1])->shape};
    subject s = subject_of(c);
    if (!same_shape(shapes[0], shapes[1])) {
        print_shape_difference(c->findings, &s, shapes);
        return;
    }
    if (p->method == NOT_COMPARABLE || should_stop(c)) return;
    h5q_textbuf names[2] = {{0}};
    for (int side = 0; side < 2; side++) append_subject(&names[side], &s, side);
    value_differences found =
        compare_values(c->values, (const h5q_object *[]){arrays[0], arrays[1]},
                       (const char *[]){h5q_text_string(&names[0]), h5q_text_string(&names[1])}, p);
    if (found.differing) print_value_differences(c->findings, &s, shapes[0], &found);
    free_value_differences(&found);
    for (int side = 0; side < 2; side++) h5q_text_free(&names[side]);
}

/* Of anything but groups. */
static void compare_contents(comparison *c, h5q_object *const objects[2]) {
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        if (h5q_interpret_times(objects[side], &error)) continue;
        report(c, side, &error);
        return;
    }
    const h5q_info *a = h5q_describe(objects[0]), *b = h5q_describe(objects[1]);
    type_observer observer = {note_type_difference, c, c->rules->ignores_number_types};
    paired_types types = pair_types(a->type, b->type, &observer);
    if (a->shape) compare_arrays(c, objects, types.root);
    free_paired_types(&types);
}

static void compare_attributes(comparison *c, h5q_object *const owners[2]) {
    merger attributes = open_merger(c, owners, h5q_list_attributes);
    for (match m; !should_stop(c) && next_match(&attributes, &m);) {
        if (is_ignored_attribute(c, m.name)) continue;
        c->attribute = m.name;
        h5q_object *objects[2];
        if (open_match(c, &m, objects) && compare_kinds(c, objects, m.entries)) compare_contents(c, objects);
        for (int side = 0; side < 2; side++) h5q_close_object(objects[side]);
    }
    c->attribute = NULL;
    close_merger(&attributes);
}

/* Links may lead to other files, so an address alone does not identify an object. */
static uint64_t number_of(comparison *c, const h5q_info *object) {
    unsigned file = h5q_describe_file(object->file)->number;
    uint64_t number = h5q_map_get(&c->numbers, file, object->address);
    if (number) return number;
    number = c->numbers.count + 1;
    h5q_error error;
    if (!h5q_map_put(&c->numbers, file, object->address, number, h5q_clear(&error))) out_of_memory();
    return number;
}

/* Returns the frame for their links if they are groups that were not compared before. */
static frame *compare_objects(comparison *c, h5q_object *const objects[2]) {
    const h5q_info *a = h5q_describe(objects[0]), *b = h5q_describe(objects[1]);
    if (!add_to_set(&c->compared, number_of(c, a), number_of(c, b))) return NULL;
    if (a->kind != H5Q_GROUP) compare_contents(c, objects);
    compare_attributes(c, objects);
    if (a->kind != H5Q_GROUP) return NULL;
    frame *f = must_push(&c->frames, sizeof *f);
    *f = (frame){.links = open_merger(c, objects, h5q_list_links),
                 .path_sizes = {c->paths[0].size, c->paths[1].size}};
    return f;
}

static void compare_links(comparison *c, const frame *parent, const match *m) {
    for (int side = 0; side < 2; side++) {
        h5q_textbuf *path = &c->paths[side];
        path->size = parent->path_sizes[side];
        if (!path->size || path->data[path->size - 1] != '/') h5q_text_char(path, '/');
        h5q_append_escaped_name(path, m->name);
    }
    if (is_excluded(c, m->name)) return;
    h5q_object *objects[2];
    frame *entered = open_match(c, m, objects) && compare_kinds(c, objects, m->entries)
                         ? compare_objects(c, objects)
                         : NULL;
    for (int side = 0; side < 2; side++)
        if (entered)
            entered->groups[side] = objects[side];
        else
            h5q_close_object(objects[side]);
}

static void walk_links(comparison *c) {
    while (c->frames.count) {
        frame *top = (frame *)c->frames.items + c->frames.count - 1;
        match m;
        if (!should_stop(c) && next_match(&top->links, &m)) {
            compare_links(c, top, &m);
            continue;
        }
        close_merger(&top->links);
        for (int side = 0; side < 2; side++) h5q_close_object(top->groups[side]);
        c->frames.count--;
    }
}

void compare_trees(const diff_rules *rules, h5q_object *const starts[2], const char *const paths[2],
                   reporter reporters[2], findings *f) {
    h5q_file *files[2] = {h5q_describe(starts[0])->file, h5q_describe(starts[1])->file};
    comparison c = {.rules = rules,
                    .reporters = reporters,
                    .findings = f,
                    .values = new_value_scanner(files, reporters, rules->tolerance, rules->stops_at_first)};
    for (int side = 0; side < 2; side++)
        h5q_text_printf(&c.paths[side], "%s%s", *paths[side] == '/' ? "" : "/", paths[side]);
    if (compare_kinds(&c, starts, (const h5q_entry *[]){NULL, NULL})) compare_objects(&c, starts);
    walk_links(&c);
    if (c.unfollowed)
        complain("warning: %" PRIu64
                 " external link%s not followed (%s%s); --follow-links compares the linked data",
                 c.unfollowed, c.unfollowed == 1 ? " was" : "s were", h5q_text_string(&c.first_unfollowed),
                 c.unfollowed == 1 ? "" : ", ...");
    h5q_text_free(&c.first_unfollowed);
    h5q_map_free(&c.numbers);
    for (int side = 0; side < 2; side++) h5q_text_free(&c.paths[side]);
    h5q_map_free(&c.compared);
    h5q_vector_free(&c.frames);
    free_value_scanner(c.values);
}
