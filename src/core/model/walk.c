#include "core/model/walk.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/base/muting.h"
#include "core/base/parallel.h"
#include "core/format/entries.h"
#include "core/model/object.h"
#include "core/model/path_names.h"
#include "core/model/walk_ahead.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_PARTS = 4,
    MOST_THREADS = 16,
    NAMES_AHEAD = 2,
    DEEPEST_SHARING = 8,       /* groups inside one another that are cut into parts; each costs C stack */
    MOST_LINKS_IN_PART = 4096, /* a part that lists more has a large group, which is better cut up itself */

    /* The failure budget is counted in links. Work that is kept adds the links that it listed, and a part
     * that fails takes away those that it listed in vain; each part also counts for PART_WORTH. No part is
     * tried while the budget is spent, so waste stays in proportion to the file even if every part leads
     * back to one large group. */
    PART_WORTH = 512,
    FIRST_BUDGET = 8 * PART_WORTH
};

/* What all threads of one walk share. */
typedef struct {
    unsigned threads;
    unsigned groups_in_parts; /* around the place whose turn it is */
    atomic_int_fast64_t failure_budget;
    h5q_look_ahead *look_ahead; /* NULL unless the file is remote */
} sharing;

/* A group that the walk is inside. */
typedef struct {
    h5q_visit visit;
    h5q_object *owned;
    h5q_list *links;  /* NULL if they are all lost */
    size_t next, end; /* places in the walk's order */
    size_t path_size, escaped_size;
    bool is_part; /* only some links of a group that another stack has entered and will leave */
} frame;

typedef struct {
    const h5q_walker *walker;
    sharing *sharing;   /* NULL in a part that is walked ahead of its turn */
    h5q_vector frames;  /* of frame */
    h5q_vector path;    /* of char, with a NUL past its count */
    h5q_vector escaped; /* likewise, but empty unless a name in the path has a slash */
    uint64_t links_listed;
    bool has_stopped;
} stack;

static void share_links(stack *s, frame *group);

/* ---- On one thread ---- */

static void fault(stack *s, const char *path, const h5q_error *error) {
    if (!s->sharing) s->has_stopped = true;
    if (s->walker->fault) s->walker->fault(s->walker->context, path, error);
}

static bool stop_for_memory(stack *s, const char *path, const h5q_error *error) {
    fault(s, path, error);
    s->has_stopped = true;
    return false;
}

/* Keep `size` bytes of a path, and add a name. */
static bool extend(stack *s, h5q_vector *path, size_t size, const char *name, bool escapes) {
    size_t length = h5q_spell_name(name, escapes, NULL);
    h5q_error error;
    while (path->capacity < size + length + sizeof "/")
        if (!h5q_vector_grow(path, 1, h5q_clear(&error))) return stop_for_memory(s, name, &error);
    char *bytes = path->items;
    assert(bytes);
    bool has_separator =
        !size || (bytes[size - 1] == '/' && !(escapes && size > 1 && bytes[size - 2] == '\\'));
    if (!has_separator) bytes[size++] = '/';
    h5q_spell_name(name, escapes, bytes + size);
    path->count = size + length;
    bytes[path->count] = '\0';
    return true;
}

static bool set_paths(stack *s, const frame *group, const char *name) {
    s->escaped.count = group->escaped_size;
    if (!group->escaped_size && strchr(name, '/')) {
        ((char *)s->path.items)[group->path_size] = '\0';
        if (!extend(s, &s->escaped, 0, s->path.items, false)) return false;
    }
    return extend(s, &s->path, group->path_size, name, false) &&
           (!s->escaped.count || extend(s, &s->escaped, s->escaped.count, name, true));
}

static frame *push(stack *s) {
    h5q_error error;
    frame *top = h5q_vector_push(&s->frames, sizeof *top, h5q_clear(&error));
    if (!top) stop_for_memory(s, s->path.items, &error);
    return top;
}

static void leave_group(stack *s, frame *group) {
    if (group->is_part) return;
    char *path = s->path.items;
    char *escaped = group->escaped_size ? s->escaped.items : path;
    path[group->path_size] = '\0';
    if (group->escaped_size) escaped[group->escaped_size] = '\0';
    group->visit.path = path;
    group->visit.escaped_path = escaped;
    if (s->walker->leave) s->walker->leave(s->walker->context, &group->visit);
    h5q_close_list(group->links);
    h5q_close_object(group->owned);
}

static void enter_group(stack *s, const h5q_visit *visit, h5q_object *owned) {
    h5q_error error;
    h5q_list *links = h5q_list_links(visit->object, s->walker->order, &error);
    if (!links) fault(s, visit->path, &error);
    for (size_t i = 0; links && h5q_list_loss(links, i); i++) fault(s, visit->path, h5q_list_loss(links, i));

    frame group = {.visit = *visit,
                   .owned = owned,
                   .links = links,
                   .end = links ? h5q_list_count(links) : 0,
                   .path_size = s->path.count,
                   .escaped_size = s->escaped.count};
    s->links_listed += group.end;
    if (s->sharing && visit->depth == 0 && s->sharing->look_ahead)
        h5q_look_ahead_from(s->sharing->look_ahead, links);
    if (!s->sharing)
        s->has_stopped |= s->links_listed > MOST_LINKS_IN_PART;
    else if (s->walker->speculation)
        share_links(s, &group);

    frame *top = push(s);
    if (top)
        *top = group;
    else
        leave_group(s, &group);
}

static void enter(stack *s, h5q_visit *visit, h5q_object *owned) {
    visit->path = s->path.items;
    visit->escaped_path = s->escaped.count ? s->escaped.items : s->path.items;
    h5q_walk_choice choice = s->walker->enter(s->walker->context, visit);
    s->has_stopped |= choice == H5Q_WALK_STOP;
    if (choice == H5Q_WALK_INTO && visit->object && h5q_describe(visit->object)->kind == H5Q_GROUP)
        enter_group(s, visit, owned);
    else
        h5q_close_object(owned);
}

static bool is_plain_leaf(const frame *group, uint64_t address) {
    const h5q_object *owner = group->visit.object;
    if (owner->array.space->editor) return false; /* only opening it takes a turn to read */
    h5q_arena arena = {.budget = owner->arena.budget};
    h5q_header header;
    h5q_error error;
    bool is_whole =
        h5q_read_header(owner->header.space, address, &arena, &header, h5q_clear(&error)) && !header.loss;
    const h5q_message *type = is_whole ? header.first[H5Q_MESSAGE_DATATYPE] : NULL;
    bool is_plain = type && !(type->flags & H5Q_SHARED_FLAG) && !h5q_header_is_group(&header);
    h5q_arena_free(&arena);
    return is_plain;
}

static void follow_next_link(stack *s, frame *group) {
    size_t count = h5q_list_count(group->links), place = group->next++;
    assert(place < count);
    size_t index = s->walker->descending ? count - 1 - place : place;
    const h5q_entry *link = h5q_list_entry(group->links, index);
    /* The names of a large group lie in another order than their links, and far apart. */
    const h5q_entry *later =
        h5q_list_entry(group->links, s->walker->descending ? index - NAMES_AHEAD : index + NAMES_AHEAD);
    if (later) __builtin_prefetch(later->name);
    if (!set_paths(s, group, link->name)) return;

    if (s->sharing && s->sharing->look_ahead && link->link == H5Q_HARD_LINK)
        h5q_read_ahead_of(s->sharing->look_ahead, link->address);
    h5q_object *object = NULL;
    h5q_error error;
    bool opens =
        link->link == H5Q_HARD_LINK && !(s->walker->skims_leaves && is_plain_leaf(group, link->address));
    if (opens && !(object = h5q_list_open(group->links, index, &error))) {
        fault(s, s->path.items, &error);
        return;
    }
    h5q_visit visit = {.name = link->name,
                       .depth = group->visit.depth + 1,
                       .is_last = place + 1 == count,
                       .link = link,
                       .siblings = group->links,
                       .index = index,
                       .object = object};
    enter(s, &visit, object);
}

/* Walk until the stack is empty, and free it. False if the walk stopped. */
static bool run(stack *s) {
    while (s->frames.count) {
        frame *top = (frame *)s->frames.items + s->frames.count - 1;
        if (!s->has_stopped && top->next < top->end) {
            follow_next_link(s, top);
        } else {
            leave_group(s, top);
            s->frames.count--;
        }
    }
    h5q_vector_free(&s->frames);
    h5q_vector_free(&s->path);
    h5q_vector_free(&s->escaped);
    return !s->has_stopped;
}

bool h5q_walk(const h5q_walker *walker, const h5q_object *start, const char *path) {
    sharing shared = {.threads = h5q_describe_file(h5q_describe(start)->file)->threads,
                      .failure_budget = FIRST_BUDGET,
                      .look_ahead = h5q_start_look_ahead(walker, start)};
    /* A remote file keeps us waiting rather than busy, and reading ahead must follow one walk. */
    shared.threads = shared.look_ahead ? 1 : (unsigned)h5q_min(shared.threads, MOST_THREADS);

    stack s = {.walker = walker, .sharing = &shared};
    if (extend(&s, &s.path, 0, path, false))
        enter(&s, &(h5q_visit){.name = path, .is_last = true, .object = start}, NULL);
    bool has_ended = run(&s);
    h5q_end_look_ahead(shared.look_ahead);
    return has_ended;
}

/* ---- On all threads ---- */

/* A part that was walked ahead of its turn. */
typedef struct {
    void *result;
    bool was_tried, has_failed;
    uint64_t links_listed;
} attempt;

typedef struct {
    const stack *owner;
    const frame *group; /* the parts start at its next link */
    size_t links_per_part;
    attempt attempts[2 * MOST_THREADS]; /* one for each slot */
} shared_group;

/* Walk some of a group's links, and what is under them, on the empty stack `s`. */
static bool walk_links(stack *s, const frame *group, size_t first, size_t count) {
    bool has_paths = extend(s, &s->path, 0, group->visit.path, false) &&
                     (!group->escaped_size || extend(s, &s->escaped, 0, group->visit.escaped_path, false));
    frame *top = has_paths ? push(s) : NULL;
    if (top) {
        *top = *group;
        top->next = first;
        top->end = h5q_min(group->end, first + count);
        top->is_part = true;
    }
    return run(s);
}

static bool walk_part(stack *s, const shared_group *job, uint64_t number) {
    return walk_links(s, job->group, job->group->next + number * job->links_per_part, job->links_per_part);
}

static bool attempt_part(void *context, uint64_t number, unsigned slot) {
    shared_group *job = context;
    attempt *a = &job->attempts[slot];
    a->was_tried = a->result && job->owner->sharing->failure_budget > 0;
    if (!a->was_tried) return true;

    const h5q_walker *own = job->owner->walker;
    h5q_walker ahead = {.enter = own->speculation->enter,
                        .leave = own->speculation->leave,
                        .context = a->result,
                        .order = own->order,
                        .descending = own->descending,
                        .skims_leaves = own->skims_leaves};
    stack s = {.walker = &ahead};
    own->speculation->begin(a->result);
    bool has_warned = false, *earlier = h5q_mute_warnings(&has_warned);
    bool has_ended = walk_part(&s, job, number);
    h5q_mute_warnings(earlier);
    /* A part is walked again to give its warnings, unless the caller mutes them too. */
    a->has_failed = !has_ended || (has_warned && !earlier);
    a->links_listed = s.links_listed;
    return true;
}

static bool settle_part(void *context, uint64_t number, unsigned slot) {
    const shared_group *job = context;
    const attempt *a = &job->attempts[slot];
    const h5q_walker *walker = job->owner->walker;
    if (a->was_tried) {
        bool is_kept = !a->has_failed && walker->speculation->commit(walker->context, a->result);
        int64_t worth = PART_WORTH + (int64_t)a->links_listed;
        job->owner->sharing->failure_budget += is_kept ? worth : -worth;
        if (is_kept) return true;
    }
    return walk_part(&(stack){.walker = walker, .sharing = job->owner->sharing}, job, number);
}

/* Walk as many of a group's links as is worth doing on all threads, and move its `next` past them. */
static void share_links(stack *s, frame *group) {
    const h5q_speculation *speculation = s->walker->speculation;
    void *context = s->walker->context;
    sharing *shared = s->sharing;
    shared->failure_budget += (int64_t)group->end;
    if (shared->threads == 1 || group->end <= FEWEST_PARTS || shared->failure_budget <= 0 ||
        shared->groups_in_parts == DEEPEST_SHARING)
        return;
    shared->groups_in_parts++;

    /* What the first link makes tells how to cut up the rest. */
    uint64_t before = speculation->amount_made(context);
    s->has_stopped = !walk_links(&(stack){.walker = s->walker, .sharing = shared}, group, 0, 1);
    group->next = 1;
    uint64_t amount = h5q_max(speculation->amount_made(context) - before, 1);
    size_t links_per_part = h5q_divide_up(speculation->part_amount, amount);
    uint64_t parts = h5q_divide_up(group->end - group->next, links_per_part);

    if (parts >= FEWEST_PARTS && !s->has_stopped) {
        shared_group job = {.owner = s, .group = group, .links_per_part = links_per_part};
        size_t slots = h5q_min(2 * (size_t)shared->threads, parts);
        for (size_t i = 0; i < slots; i++) job.attempts[i].result = speculation->new_result(context);
        s->has_stopped = !h5q_run_ordered(shared->threads, parts, attempt_part, settle_part, &job);
        for (size_t i = 0; i < slots; i++)
            if (job.attempts[i].result) speculation->free_result(job.attempts[i].result);
        group->next = group->end;
    }
    shared->groups_in_parts--;
}
