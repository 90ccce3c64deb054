/* Allocation that reports failure as an h5q_error, and two containers that grow. */
#ifndef H5Q_CORE_BASE_MEMORY_H
#define H5Q_CORE_BASE_MEMORY_H

#include "core/base/error.h"

/* Both yield a pointer for size 0 too. Release with free. */
void *h5q_alloc(uint64_t size, h5q_error *err);
void *h5q_alloc_zeroed(uint64_t count, size_t size, h5q_error *err);

/* The concatenation of a printf format, on the heap. */
char *h5q_format(h5q_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fill `size` bytes with copies of an element, or with zeros if that is NULL. The last copy may be cut short.
 */
void h5q_repeat_element(uint8_t *out, size_t size, const uint8_t *element, size_t element_size);

typedef struct {
    const uint8_t *data;
    size_t size;
} h5q_span;

/* Scratch bytes that are kept between uses. */
typedef struct {
    uint8_t *data;
    size_t capacity;
} h5q_buffer;

/* Room for `size` bytes. Earlier contents are not kept. */
uint8_t *h5q_buffer_reserve(h5q_buffer *buffer, uint64_t size, h5q_error *err);
void h5q_buffer_free(h5q_buffer *buffer);

typedef struct {
    void *items;
    size_t count, capacity;
} h5q_vector;

bool h5q_vector_grow(h5q_vector *vector, size_t item_size, h5q_error *err);

/* Append one uninitialised item, which may move the others. */
static inline void *h5q_vector_push(h5q_vector *vector, size_t item_size, h5q_error *err) {
    if (vector->count == vector->capacity && !h5q_vector_grow(vector, item_size, err)) return NULL;
    return (char *)vector->items + vector->count++ * item_size;
}

/* Append a copy of `item`. Returns the copy, or NULL on failure. */
void *h5q_vector_add(h5q_vector *vector, const void *item, size_t item_size, h5q_error *err);

void h5q_vector_sort(h5q_vector *vector, size_t item_size, int (*compare)(const void *, const void *));
void h5q_vector_free(h5q_vector *vector);

#endif
