/* Byte shuffling, which is a filter of its own and a step of szip and bitshuffle. */
#ifndef H5Q_CORE_FILTER_UNSHUFFLE_H
#define H5Q_CORE_FILTER_UNSHUFFLE_H

#include "core/base/memory.h"

/* Plane j holds byte j of every element. Bytes after the last whole element are copied. */
void h5q_unshuffle(uint8_t *out, h5q_span planes, size_t size);
/* The same without processor-specific instructions. */
void h5q_portable_unshuffle(uint8_t *out, h5q_span planes, size_t size);
/* The reverse. */
void h5q_shuffle(uint8_t *out, h5q_span elements, size_t size);

#endif
