#include "cli/walk.h"

#include "base/checked.h"
#include "text/text.h"

#include <stdlib.h>

typedef struct {
    visit visit;
    h5q_object *owned;
    const h5q_list *links; /* NULL if they are all lost */
    h5q_list *owned_links;
    size_t done, end, path_size;
} frame;

typedef struct {
    const walker *walker;
    frame *frames;
    size_t depth, capacity;
    text path;
    bool stopped;
} walk_state;

static void fault(walk_state *s, const h5q_error *error) {
    if (s->walker->fault) s->walker->fault(s->walker->context, text_string(&s->path), error);
}

static frame *new_frame(walk_state *s) {
    if (s->depth == s->capacity) {
        s->capacity = 2 * s->capacity + 8;
        s->frames = must_reallocate(s->frames, s->capacity, sizeof *s->frames);
    }
    return &s->frames[s->depth++];
}

static void push(walk_state *s, const visit *v, h5q_object *owned) {
    h5q_error error;
    h5q_list *links = h5q_list_links(v->object, s->walker->order, &error);
    if (!links) fault(s, &error);
    for (size_t i = 0; links && h5q_list_loss(links, i); i++) fault(s, h5q_list_loss(links, i));
    walk_span all = {v->path, v->depth, links, 0, links ? h5q_list_count(links) : 0};
    size_t done = s->walker->take_over ? s->walker->take_over(s->walker->context, &all) : 0;
    *new_frame(s) = (frame){*v, owned, links, links, done, all.end, s->path.size};
}

static void pop(walk_state *s) {
    frame *top = &s->frames[--s->depth];
    s->path.size = top->path_size;
    top->visit.path = text_string(&s->path);
    if (s->walker->leave && top->visit.object) s->walker->leave(s->walker->context, &top->visit);
    h5q_close_list(top->owned_links);
    h5q_close_object(top->owned);
}

static void enter(walk_state *s, visit *v, h5q_object *owned) {
    v->path = text_string(&s->path);
    walk_choice choice = s->walker->enter(s->walker->context, v);
    s->stopped = choice == WALK_STOP;
    if (choice == WALK_INTO && v->object && h5q_describe(v->object)->kind == H5Q_GROUP)
        push(s, v, owned);
    else
        h5q_close_object(owned);
}

static void enter_next_link(walk_state *s, frame *top) {
    size_t count = h5q_list_count(top->links),
           index = s->walker->descending ? count - 1 - top->done : top->done;
    const h5q_entry *link = h5q_list_entry(top->links, index);
    visit v = {.name = link->name,
               .depth = top->visit.depth + 1,
               .is_last = ++top->done == count,
               .link = link,
               .siblings = top->links,
               .index = index};
    s->path.size = top->path_size;
    if (s->path.size && s->path.data[s->path.size - 1] != '/') text_char(&s->path, '/');
    text_add(&s->path, link->name);
    h5q_error error;
    h5q_object *object = link->link == H5Q_HARD_LINK ? h5q_list_open(top->links, index, &error) : NULL;
    v.object = object;
    if (object || link->link != H5Q_HARD_LINK)
        enter(s, &v, object);
    else
        fault(s, &error);
}

static void run(walk_state *s) {
    while (s->depth) {
        frame *top = &s->frames[s->depth - 1];
        if (s->stopped || top->done == top->end)
            pop(s);
        else
            enter_next_link(s, top);
    }
    free(s->frames);
    text_free(&s->path);
}

void walk(const walker *w, const h5q_object *start, const char *path) {
    walk_state s = {.walker = w};
    text_add(&s.path, path);
    enter(&s, &(visit){.name = path, .is_last = true, .object = start}, NULL);
    run(&s);
}

walk_span nth_part(walk_span whole, size_t size, uint64_t number) {
    whole.first += number * size;
    whole.end = h5q_min(whole.end, whole.first + size);
    return whole;
}

void walk_part(const walker *w, const walk_span *part) {
    walk_state s = {.walker = w};
    text_add(&s.path, part->path);
    *new_frame(&s) = (frame){.visit = {.depth = part->depth},
                             .links = part->links,
                             .done = part->first,
                             .end = part->end,
                             .path_size = s.path.size};
    run(&s);
}
