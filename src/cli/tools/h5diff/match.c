/* Pairing up what two groups hold. As in h5diff, each side is first listed in full, by the paths below it. */
#include "cli/text/memory.h"
#include "cli/tools/h5diff/differ.h"
#include "cli/tools/link_texts.h"
#include "core/base/checked.h"
#include "core/base/muting.h"
#include "core/base/parallel.h"
#include "core/model/walk.h"

#include <stdlib.h>

/* An object, or a link that leads to none. */
typedef struct {
    size_t path; /* a position in the side's `paths` */
    h5q_file *file;
    uint64_t address; /* H5Q_NO_ADDRESS for a link */
} entry;

/* All below one side's start. */
typedef struct {
    const h5diff_settings *settings;
    reporter *reporter;
    const h5q_object *start, *root;
    const char *start_path;
    size_t prefix_length; /* of the start's path, which the other side's paths need not share */
    h5q_vector entries;
    h5q_textbuf paths;
    link_texts followed;
    unsigned depth; /* of links followed inside one another */
    bool has_dangling_link;
} inventory;

bool is_excluded_path(const h5q_vector *exclusions, const char *path) {
    for (size_t i = 0; i < exclusions->count; i++) {
        const char *excluded = ((const char **)exclusions->items)[i];
        size_t length = strlen(excluded);
        if (strncmp(path, excluded, length) == 0 && (!path[length] || path[length] == '/')) return true;
    }
    return false;
}

static const entry *entry_at(const inventory *side, size_t index) {
    return (const entry *)side->entries.items + index;
}

static const char *path_at(const inventory *side, size_t index) {
    return side->paths.data + entry_at(side, index)->path;
}

/* ---- Listing a side ---- */

typedef struct {
    inventory *side;
    h5q_file *file;
    h5q_map groups; /* those that were entered */
} inventory_walk;

static void add_entry(inventory *side, const char *path, h5q_file *file, uint64_t address) {
    if (is_excluded_path(&side->settings->excluded_paths, path + side->prefix_length)) return;
    *(entry *)must_push(&side->entries, sizeof(entry)) = (entry){side->paths.size, file, address};
    h5q_text_append(&side->paths, path, strlen(path) + 1);
}

static void add_tree(inventory *side, const h5q_object *start, const char *path);

/* h5diff follows a link's text only once, and leaves out any further link that has it. */
static void follow_link(inventory *side, const h5q_visit *visit) {
    enum { DEEPEST = 256 }; /* each costs C stack */
    h5q_error error = {
        .code = H5Q_LIMIT, .offset = H5Q_NO_ADDRESS, .what = "too many links lead here in a row"};
    h5q_object *target = side->depth < DEEPEST ? h5q_list_open(visit->siblings, visit->index, &error) : NULL;
    if (!target && (error.code == H5Q_CORRUPT || error.code == H5Q_TRUNCATED || side->depth == DEEPEST))
        report_error(side->reporter, visit->path, &error);
    else if (!target)
        add_entry(side, visit->path, NULL, H5Q_NO_ADDRESS);
    side->has_dangling_link |= !target;
    if (target && add_link_text(&side->followed, visit->link)) {
        side->depth++;
        add_tree(side, target, visit->path);
        side->depth--;
    }
    h5q_close_object(target);
}

static h5q_walk_choice enter(void *context, const h5q_visit *visit) {
    inventory_walk *w = context;
    h5q_link link = visit->link ? visit->link->link : H5Q_HARD_LINK;
    if (link == H5Q_HARD_LINK) {
        uint64_t address = visit->link ? visit->link->address : h5q_describe(visit->object)->address;
        add_entry(w->side, visit->path, w->file, address);
        bool is_group = visit->object && h5q_describe(visit->object)->kind == H5Q_GROUP;
        return is_group && add_to_set(&w->groups, 0, address) ? H5Q_WALK_INTO : H5Q_WALK_PAST;
    }
    if (w->side->settings->follows_links && link != H5Q_USER_LINK)
        follow_link(w->side, visit);
    else
        add_entry(w->side, visit->path, NULL, H5Q_NO_ADDRESS);
    return H5Q_WALK_PAST;
}

static void note_fault(void *context, const char *path, const h5q_error *error) {
    report_error(((inventory_walk *)context)->side->reporter, path, error);
}

static void add_tree(inventory *side, const h5q_object *start, const char *path) {
    inventory_walk w = {.side = side, .file = h5q_describe(start)->file};
    h5q_walk(&(h5q_walker){.enter = enter, .fault = note_fault, .context = &w, .skims_leaves = true}, start,
             path);
    h5q_map_free(&w.groups);
}

static bool list_side(void *context, uint64_t number, unsigned slot) {
    (void)slot;
    inventory *side = (inventory *)context + number;
    add_tree(side, side->start, side->start_path);
    return true;
}

/* ---- Comparing the entries that both sides have ---- */

enum { PAIRS_IN_PART = 64 };

/* Some pairs, compared into memory ahead of their turn. */
typedef struct {
    differ differ;
    speculative_text text;
} part;

typedef struct {
    differ *differ;
    inventory sides[2];
    h5q_vector pairs; /* of size_t[2]: an index on each side */
    part *parts;      /* one for each slot */
} matching;

static void diff_pair(differ *d, const matching *m, size_t number) {
    const size_t *indexes = (const size_t *)m->pairs.items + 2 * number;
    h5q_object *objects[2] = {NULL, NULL};
    h5q_list *links[2] = {NULL, NULL};
    diff_item items[2];
    for (int i = 0; i < 2; i++) {
        const inventory *side = &m->sides[i];
        const entry *e = entry_at(side, indexes[i]);
        const char *path = path_at(side, indexes[i]);
        h5q_error error;
        if (e->file)
            objects[i] = h5q_open_address(e->file, e->address, &error);
        else
            links[i] = h5q_find_link(side->root, path, &error);
        if (!objects[i] && !links[i]) fail_side(d, i, path, &error);
        items[i] = (diff_item){path, objects[i], links[i] ? h5q_list_entry(links[i], 0) : NULL};
    }
    if ((objects[0] || links[0]) && (objects[1] || links[1])) diff_items(d, items, false);
    for (int i = 0; i < 2; i++) {
        h5q_close_object(objects[i]);
        h5q_close_list(links[i]);
    }
}

static void diff_part(differ *d, const matching *m, uint64_t number) {
    size_t end = h5q_min((number + 1) * PAIRS_IN_PART, m->pairs.count);
    for (size_t i = number * PAIRS_IN_PART; i < end && !is_abandoned(d->ahead) && output_poll(d->out); i++)
        diff_pair(d, m, i);
}

static bool diff_ahead(void *context, uint64_t number, unsigned slot) {
    const matching *m = context;
    const differ *d = m->differ;
    part *p = &m->parts[slot];
    clear_speculative_text(&p->text);
    p->differ = (differ){.settings = d->settings,
                         .files = {d->files[0], d->files[1]},
                         .reporters = {&p->text.reporter, &p->text.reporter},
                         .out = &p->text.out,
                         .spare_heaps = {p->differ.spare_heaps[0], p->differ.spare_heaps[1]},
                         .ahead = &p->text};
    bool has_warned = false, *earlier = h5q_mute_warnings(&has_warned);
    diff_part(&p->differ, m, number);
    h5q_mute_warnings(earlier);
    if (has_warned || p->differ.verdict.has_failed) p->text.is_abandoned = true;
    return true;
}

static bool settle_part(void *context, uint64_t number, unsigned slot) {
    const matching *m = context;
    differ *d = m->differ;
    const part *p = &m->parts[slot];
    if (!commit_speculative_text(&p->text, NULL, d->out, NULL)) {
        diff_part(d, m, number);
    } else {
        d->verdict.differs |= p->differ.verdict.differs;
        d->verdict.has_unmatched |= p->differ.verdict.has_unmatched;
        d->verdict.has_incomparable |= p->differ.verdict.has_incomparable;
    }
    return !d->out->failure;
}

static void close_spare_heaps(differ *d) {
    for (int side = 0; side < 2; side++) {
        h5q_close_heap(d->spare_heaps[side]);
        d->spare_heaps[side] = NULL;
    }
}

static void diff_pairs(matching *m) {
    unsigned threads = h5q_describe_file(m->differ->files[0])->threads;
    uint64_t count = h5q_divide_up(m->pairs.count, PAIRS_IN_PART);
    if (threads == 1 || count < 2) {
        for (uint64_t i = 0; i < count; i++) diff_part(m->differ, m, i);
        return;
    }
    m->parts = must_allocate(2 * (size_t)threads, sizeof *m->parts);
    for (size_t i = 0; i < 2 * (size_t)threads; i++)
        start_speculative_text(&m->parts[i].text, m->differ->reporters[0], m->differ->out);
    h5q_run_ordered(threads, count, diff_ahead, settle_part, m);
    for (size_t i = 0; i < 2 * (size_t)threads; i++) {
        h5q_text_free(&m->parts[i].text.out.buffer);
        close_spare_heaps(&m->parts[i].differ);
    }
    free(m->parts);
}

/* The lists are merged by their paths below the starts, which -v also prints. */
static void match_sides(matching *m) {
    differ *d = m->differ;
    const inventory *a = &m->sides[0], *b = &m->sides[1];
    if (d->settings->verbose_level >= 3)
        say_of_pair(d, "file1: %s\nfile2: %s\n", (const char *[]){a->reporter->file, b->reporter->file});
    if (d->settings->is_verbose)
        h5q_text_printf(diff_text(d), "\n%s\n---------------------------------------\n",
                        a->prefix_length || b->prefix_length ? "group1   group2" : "file1     file2");
    for (size_t i = 0, j = 0; i < a->entries.count || j < b->entries.count;) {
        const char *first = i < a->entries.count ? path_at(a, i) + a->prefix_length : NULL;
        const char *second = j < b->entries.count ? path_at(b, j) + b->prefix_length : NULL;
        int order = first ? -1 : 1;
        if (first && second) order = strcmp(first, second);
        if (d->settings->is_verbose) say_presence(d, order, order <= 0 ? first : second);
        output_poll(d->out);
        if (order == 0)
            memcpy(must_push(&m->pairs, sizeof(size_t[2])), (size_t[]){i, j}, sizeof(size_t[2]));
        else
            d->verdict.has_unmatched = d->verdict.differs = true;
        i += order <= 0;
        j += order >= 0;
    }
    if (d->settings->is_verbose) h5q_text_char(diff_text(d), '\n');
}

static void diff_groups(differ *d, const diff_item items[2], h5q_object *const roots[2]) {
    matching m = {.differ = d};
    for (int i = 0; i < 2; i++)
        m.sides[i] =
            (inventory){.settings = d->settings,
                        .reporter = d->reporters[i],
                        .start = items[i].object,
                        .root = roots[i],
                        .start_path = items[i].path,
                        .prefix_length = strcmp(items[i].path, "/") == 0 ? 0 : strlen(items[i].path)};
    h5q_run_tasks(h5q_describe_file(d->files[0])->threads, 2, list_side, m.sides);
    match_sides(&m);
    diff_pairs(&m);
    h5q_vector_free(&m.pairs);
    for (int i = 0; i < 2; i++) {
        d->verdict.has_failed |= d->settings->refuses_dangling_links && m.sides[i].has_dangling_link;
        h5q_vector_free(&m.sides[i].entries);
        h5q_text_free(&m.sides[i].paths);
        free_link_texts(&m.sides[i].followed);
    }
}

/* ---- The operands ---- */

typedef struct {
    h5q_object *root, *object;
    h5q_list *link;
} operand;

static bool open_operand(differ *d, int side, const char *path, operand *o) {
    h5q_error error;
    o->root = h5q_open_object(d->files[side], "/", &error);
    if (o->root) o->link = h5q_find_link(o->root, path, &error);
    bool is_symbolic = o->link && h5q_list_entry(o->link, 0)->link != H5Q_HARD_LINK;
    if (o->root && (!is_symbolic || d->settings->follows_links))
        o->object = h5q_open_object(d->files[side], path, &error);
    if (o->object || is_symbolic) return true;
    d->verdict.has_failed = true;
    if (error.code != H5Q_NOT_FOUND) report_error(d->reporters[side], path, &error);
    say_of_pair(d, "Object <%s> could not be found in <%s>\n",
                (const char *[]){path, d->reporters[side]->file});
    return false;
}

static bool is_group(const h5q_object *object) {
    return object && h5q_describe(object)->kind == H5Q_GROUP;
}

void diff_paths(differ *d, const char *const paths[2]) {
    operand operands[2] = {{0}};
    if (open_operand(d, 0, paths[0], &operands[0]) && open_operand(d, 1, paths[1], &operands[1])) {
        diff_item items[2];
        for (int i = 0; i < 2; i++)
            items[i] = (diff_item){paths[i], operands[i].object,
                                   operands[i].link ? h5q_list_entry(operands[i].link, 0) : NULL};
        if (!is_group(items[0].object) || !is_group(items[1].object))
            diff_items(d, items, true);
        else if (prints_values(d->settings) || !are_one_object(d, items[0].object, items[1].object))
            diff_groups(d, items, (h5q_object *[]){operands[0].root, operands[1].root});
    }
    for (int i = 0; i < 2; i++) {
        h5q_close_object(operands[i].object);
        h5q_close_list(operands[i].link);
        h5q_close_object(operands[i].root);
    }
    close_spare_heaps(d);
}
