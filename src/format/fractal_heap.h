/* Fractal heaps (specification III.G): the links, attributes and shared messages of large objects. */
#ifndef H5Q_FORMAT_FRACTAL_HEAP_H
#define H5Q_FORMAT_FRACTAL_HEAP_H

#include "base/damage.h"
#include "format/address_space.h"

/* For one thread at a time. */
typedef struct h5q_fractal_heap h5q_fractal_heap;

h5q_fractal_heap *h5q_open_fractal_heap(const h5q_address_space *v, uint64_t address, h5q_error *err);
void h5q_close_fractal_heap(h5q_fractal_heap *heap);

/* A cursor named `what` over the object that `id` names, valid until the next call. */
h5q_cursor h5q_fractal_object(h5q_fractal_heap *heap, h5q_cursor *id, const char *what);

/* A key that puts ids in the order of their blocks: fetched in that order, each block is loaded once. */
uint64_t h5q_fractal_position(const h5q_fractal_heap *heap, h5q_cursor id);

/* Load every block of the heap at `address`, if that is defined, stepping over faults into `damage`. */
bool h5q_verify_fractal_heap(const h5q_address_space *v, uint64_t address, h5q_damage *damage,
                             h5q_error *err);

#endif
