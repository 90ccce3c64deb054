#include "core/base/memory.h"

#include "core/base/checked.h"
#include "core/base/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory, uint64_t size, h5q_error *err) {
    if (!memory) h5q_set_error(err, H5Q_NOMEM, H5Q_NO_ADDRESS, "out of memory for %" PRIu64 " bytes", size);
    return memory;
}

void *h5q_alloc(uint64_t size, h5q_error *err) {
    enum { LARGE = 4 << 20 };
    void *memory = size <= PTRDIFF_MAX ? malloc(size ? size : 1) : NULL;
    if (memory && size >= LARGE) h5q_prefer_huge_pages(memory, size);
    return checked(memory, size, err);
}

void *h5q_alloc_zeroed(uint64_t count, size_t size, h5q_error *err) {
    uint64_t total = h5q_mul(count, size);
    return checked(total <= PTRDIFF_MAX ? calloc(1, total ? total : 1) : NULL, total, err);
}

char *h5q_format(h5q_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = h5q_alloc(size, err);
    if (!text) return NULL;
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

uint8_t *h5q_buffer_reserve(h5q_buffer *buffer, uint64_t size, h5q_error *err) {
    if (buffer->data && size <= buffer->capacity) return buffer->data;
    free(buffer->data);
    buffer->data = h5q_alloc(size, err);
    buffer->capacity = buffer->data ? size : 0;
    return buffer->data;
}

void h5q_buffer_free(h5q_buffer *buffer) {
    free(buffer->data);
    *buffer = (h5q_buffer){0};
}

bool h5q_vector_grow(h5q_vector *vector, size_t item_size, h5q_error *err) {
    size_t capacity = vector->capacity ? vector->capacity * 2 : 8;
    void *items = checked(realloc(vector->items, capacity * item_size), capacity * item_size, err);
    if (!items) return false;
    vector->items = items;
    vector->capacity = capacity;
    return true;
}

void *h5q_vector_add(h5q_vector *vector, const void *item, size_t item_size, h5q_error *err) {
    void *added = h5q_vector_push(vector, item_size, err);
    return added ? memcpy(added, item, item_size) : NULL;
}

void h5q_vector_sort(h5q_vector *vector, size_t item_size, int (*compare)(const void *, const void *)) {
    /* Files mostly hold their entries in order already. */
    const char *items = vector->items;
    size_t i = 1;
    while (i < vector->count && compare(items + (i - 1) * item_size, items + i * item_size) <= 0) i++;
    if (i < vector->count) qsort(vector->items, vector->count, item_size, compare);
}

void h5q_vector_free(h5q_vector *vector) {
    free(vector->items);
    *vector = (h5q_vector){0};
}

void h5q_repeat_element(uint8_t *out, size_t size, const uint8_t *element, size_t element_size) {
    if (!element || size == 0) {
        memset(out, 0, size);
        return;
    }
    memcpy(out, element, h5q_min(size, element_size));
    for (size_t done = element_size; done < size; done *= 2)
        memcpy(out + done, out, h5q_min(done, size - done));
}
