#include "core/select/box_list.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    uint64_t start, stop;
} bound;

h5q_box h5q_whole_box(const h5q_shape *shape) {
    h5q_box whole = {
        .rank = shape->rank ? shape->rank : 1, .elements = shape->elements, .length = {shape->elements}};
    for (unsigned d = 0; d < shape->rank; d++) whole.length[d] = shape->dims[d];
    return whole;
}

bool h5q_take_box(const h5q_box *within, h5q_stretch *rest, uint64_t most, h5q_box *taken) {
    if (!rest->count) return false;
    assert(most && rest->first < within->elements);
    h5q_box_at(within->length, within->rank, rest->first, h5q_min(most, rest->count), taken);
    for (unsigned d = 0; d < within->rank; d++) taken->first[d] += within->first[d];
    *rest = (h5q_stretch){rest->first + taken->elements, rest->count - taken->elements};
    return true;
}

static bound *bounds_at(const h5q_box_list *list, size_t index) {
    return (bound *)list->bounds.items + index * list->rank;
}

static h5q_box box_of(const bound *bounds, unsigned rank) {
    h5q_box b = {.rank = rank};
    for (unsigned d = 0; d < rank; d++) {
        b.first[d] = bounds[d].start;
        b.length[d] = bounds[d].stop - bounds[d].start;
    }
    b.elements = h5q_product(b.length, rank);
    return b;
}

h5q_box h5q_listed_box(const h5q_box_list *list, size_t index) {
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

void h5q_add_to_boxes(h5q_box_list *list, const h5q_box *b, h5q_error *err) {
    assert(b->rank && (!list->rank || list->rank == b->rank));
    bound *added = h5q_vector_push(&list->bounds, b->rank * sizeof *added, err);
    if (!added) return;
    list->rank = b->rank;
    list->elements += b->elements;
    for (unsigned d = 0; d < b->rank; d++) added[d] = (bound){b->first[d], b->first[d] + b->length[d]};
    for (; list->bounds.count > 1 && absorb(added - b->rank, added, b->rank); added -= b->rank)
        list->bounds.count--;
}

void h5q_add_run_to_boxes(h5q_box_list *list, const h5q_box *within, h5q_stretch elements, h5q_error *err) {
    h5q_box part;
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

h5q_box_list h5q_join_box_lists(const h5q_box_list *a, const h5q_box_list *b, h5q_error *err) {
    size_t in_a = h5q_count_boxes(a), count = in_a + h5q_count_boxes(b);
    listed_box *all = h5q_alloc_zeroed(count, sizeof *all, err);
    if (!all) return (h5q_box_list){0};
    for (size_t i = 0; i < count; i++)
        all[i] =
            i < in_a ? (listed_box){bounds_at(a, i), a->rank} : (listed_box){bounds_at(b, i - in_a), b->rank};
    qsort(all, count, sizeof *all, by_start);
    h5q_box_list joined = {0};
    for (size_t i = 0; i < count; i++) {
        h5q_box next = box_of(all[i].bounds, all[i].rank);
        h5q_add_to_boxes(&joined, &next, err);
    }
    free(all);
    return joined;
}

void h5q_free_box_list(h5q_box_list *list) {
    h5q_vector_free(&list->bounds);
    *list = (h5q_box_list){0};
}
