#include "toolkit/recover/boxes.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"
#include "core/select/ordinal.h"

#include <stdlib.h>

typedef struct {
    uint64_t start, stop;
} bound;

box whole_box(const h5q_shape *shape) {
    box whole = {.rank = shape->rank ? shape->rank : 1, .dims = {shape->elements}};
    for (unsigned d = 0; d < shape->rank; d++) whole.dims[d] = shape->dims[d];
    return whole;
}

uint64_t elements_of(const box *b) {
    return h5q_product(b->dims, b->rank);
}

bool take_box(const box *within, run *rest, uint64_t most, box *taken) {
    if (!rest->count) return false;
    most = h5q_min(most, rest->count);
    taken->rank = within->rank;
    h5q_coordinates_in(within->dims, within->rank, rest->first, taken->start);
    uint64_t elements = 1;
    bool may_grow = true; /* all later dimensions are taken whole */
    for (unsigned d = within->rank; d--;) {
        taken->dims[d] = may_grow ? h5q_min(within->dims[d] - taken->start[d], most / elements) : 1;
        may_grow = may_grow && taken->dims[d] == within->dims[d];
        elements *= taken->dims[d];
        taken->start[d] += within->start[d];
    }
    *rest = (run){rest->first + elements, rest->count - elements};
    return true;
}

static bound *bounds_at(const box_list *list, size_t index) {
    return (bound *)list->bounds.items + index * list->rank;
}

static box box_of(const bound *bounds, unsigned rank) {
    box b = {.rank = rank};
    for (unsigned d = 0; d < rank; d++) {
        b.start[d] = bounds[d].start;
        b.dims[d] = bounds[d].stop - bounds[d].start;
    }
    return b;
}

box box_at(const box_list *list, size_t index) {
    return box_of(bounds_at(list, index), list->rank);
}

/* Extend `earlier` over `later` if they differ in one dimension only, and meet there. */
static bool absorb(bound *earlier, const bound *later, unsigned rank) {
    unsigned differences = 0, along = 0;
    for (unsigned d = 0; d < rank; d++) {
        if (earlier[d].start == later[d].start && earlier[d].stop == later[d].stop) continue;
        differences++;
        along = d;
    }
    if (differences != 1 || earlier[along].stop != later[along].start) return false;
    earlier[along].stop = later[along].stop;
    return true;
}

void add_box(box_list *list, const box *b) {
    list->rank = b->rank;
    list->elements += elements_of(b);
    bound *added = must_push(&list->bounds, b->rank * sizeof *added);
    for (unsigned d = 0; d < b->rank; d++) added[d] = (bound){b->start[d], b->start[d] + b->dims[d]};
    for (; list->bounds.count > 1 && absorb(added - b->rank, added, b->rank); added -= b->rank)
        list->bounds.count--;
}

void add_run(box_list *list, const box *within, run elements) {
    box part;
    while (take_box(within, &elements, UINT64_MAX, &part)) add_box(list, &part);
}

typedef struct {
    const bound *bounds;
    unsigned rank;
} listed_box;

static int by_start(const void *a, const void *b) {
    const listed_box *first = a, *second = b;
    int order = 0;
    for (unsigned d = 0; d < first->rank && !order; d++)
        order = h5q_compare(first->bounds[d].start, second->bounds[d].start);
    return order;
}

box_list join_lists(const box_list *a, const box_list *b) {
    size_t in_a = count_boxes(a), count = in_a + count_boxes(b);
    listed_box *all = must_allocate(count, sizeof *all);
    for (size_t i = 0; i < count; i++)
        all[i] =
            i < in_a ? (listed_box){bounds_at(a, i), a->rank} : (listed_box){bounds_at(b, i - in_a), b->rank};
    qsort(all, count, sizeof *all, by_start);
    box_list joined = {0};
    for (size_t i = 0; i < count; i++) {
        box next = box_of(all[i].bounds, all[i].rank);
        add_box(&joined, &next);
    }
    free(all);
    return joined;
}

void free_boxes(box_list *list) {
    h5q_vector_free(&list->bounds);
    *list = (box_list){0};
}
