#include "core/filter/unshuffle.h"

#include "core/base/cpu.h"

#include <string.h>

/* With a constant size, this loop is one that compilers vectorise, for NEON too. */
H5Q_KERNEL void interleave(uint8_t *restrict out, const uint8_t *restrict planes, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < size; j++) out[i * size + j] = planes[j * count + i];
}

H5Q_KERNEL void unshuffle(uint8_t *out, h5q_span planes, size_t size) {
    size_t count = planes.size / size;
    switch (size) {
    case 2: interleave(out, planes.data, count, 2); break;
    case 4: interleave(out, planes.data, count, 4); break;
    case 8: interleave(out, planes.data, count, 8); break;
    case 16: interleave(out, planes.data, count, 16); break;
    default: interleave(out, planes.data, count, size);
    }
    memcpy(out + count * size, planes.data + count * size, planes.size % size);
}

void h5q_portable_unshuffle(uint8_t *out, h5q_span planes, size_t size) {
    unshuffle(out, planes, size);
}

#ifdef H5Q_AVX2
H5Q_AVX2 static void avx2_unshuffle(uint8_t *out, h5q_span planes, size_t size) {
    unshuffle(out, planes, size);
}
#endif

void h5q_unshuffle(uint8_t *out, h5q_span planes, size_t size) {
#ifdef H5Q_AVX2
    if (h5q_has_avx2()) {
        avx2_unshuffle(out, planes, size);
        return;
    }
#endif
    h5q_portable_unshuffle(out, planes, size);
}

/* One pass over the elements for each plane, which compilers vectorise where the size is a constant. */
H5Q_KERNEL void separate(uint8_t *restrict planes, const uint8_t *restrict elements, size_t count,
                         size_t size) {
    enum { CACHED_ELEMENTS = 1024 };
    for (size_t first = 0; first < count; first += CACHED_ELEMENTS) {
        size_t end = first + CACHED_ELEMENTS < count ? first + CACHED_ELEMENTS : count;
        for (size_t j = 0; j < size; j++)
            for (size_t i = first; i < end; i++) planes[j * count + i] = elements[i * size + j];
    }
}

void h5q_shuffle(uint8_t *out, h5q_span elements, size_t size) {
    size_t count = elements.size / size;
    switch (size) {
    case 2: separate(out, elements.data, count, 2); break;
    case 4: separate(out, elements.data, count, 4); break;
    case 8: separate(out, elements.data, count, 8); break;
    default: separate(out, elements.data, count, size);
    }
    memcpy(out + count * size, elements.data + count * size, elements.size % size);
}
