#include "toolkit/recover/boxes.h"

#include "core/base/checked.h"
#include "core/select/ordinal.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    uint64_t start, stop;
} bound;

box h5q_whole_box(const h5q_shape *shape) {
    box whole = {.rank = shape->rank ? shape->rank : 1, .dims = {shape->elements}};
    for (unsigned d = 0; d < shape->rank; d++) whole.dims[d] = shape->dims[d];
    return whole;
}

uint64_t h5q_elements_in_box(const box *b) {
    return h5q_product(b->dims, b->rank);
}

bool h5q_take_box(const box *within, run *rest, uint64_t most, box *taken) {
    if (!rest->count) return false;
    assert(most && rest->first < h5q_elements_in_box(within));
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

box h5q_listed_box(const box_list *list, size_t index) {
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

void h5q_add_to_boxes(box_list *list, const box *b, h5q_error *err) {
    assert(b->rank && (!list->rank || list->rank == b->rank));
    bound *added = h5q_vector_push(&list->bounds, b->rank * sizeof *added, err);
    if (!added) return;
    list->rank = b->rank;
    list->elements += h5q_elements_in_box(b);
    for (unsigned d = 0; d < b->rank; d++) added[d] = (bound){b->start[d], b->start[d] + b->dims[d]};
    for (; list->bounds.count > 1 && absorb(added - b->rank, added, b->rank); added -= b->rank)
        list->bounds.count--;
}

void h5q_add_run_to_boxes(box_list *list, const box *within, run elements, h5q_error *err) {
    box part;
    while (h5q_take_box(within, &elements, UINT64_MAX, &part)) h5q_add_to_boxes(list, &part, err);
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

box_list h5q_join_box_lists(const box_list *a, const box_list *b, h5q_error *err) {
    size_t in_a = count_boxes(a), count = in_a + count_boxes(b);
    listed_box *all = h5q_alloc_zeroed(count, sizeof *all, err);
    if (!all) return (box_list){0};
    for (size_t i = 0; i < count; i++)
        all[i] =
            i < in_a ? (listed_box){bounds_at(a, i), a->rank} : (listed_box){bounds_at(b, i - in_a), b->rank};
    qsort(all, count, sizeof *all, by_start);
    box_list joined = {0};
    for (size_t i = 0; i < count; i++) {
        box next = box_of(all[i].bounds, all[i].rank);
        h5q_add_to_boxes(&joined, &next, err);
    }
    free(all);
    return joined;
}

void h5q_free_box_list(box_list *list) {
    h5q_vector_free(&list->bounds);
    *list = (box_list){0};
}
