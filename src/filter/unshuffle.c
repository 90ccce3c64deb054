#include "filter/unshuffle.h"

#include <string.h>

/* Inlined with a constant size, this loop is one that compilers vectorise. */
static inline void interleave(uint8_t *restrict out, const uint8_t *restrict planes, size_t count,
                              size_t size) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < size; j++) out[i * size + j] = planes[j * count + i];
}

void h5q_unshuffle(uint8_t *out, h5q_span planes, size_t size) {
    size_t count = planes.size / size;
    switch (size) {
    case 2: interleave(out, planes.data, count, 2); break;
    case 4: interleave(out, planes.data, count, 4); break;
    case 8: interleave(out, planes.data, count, 8); break;
    default: interleave(out, planes.data, count, size);
    }
    memcpy(out + count * size, planes.data + count * size, planes.size % size);
}
