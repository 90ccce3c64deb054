/* The bit transposition at the heart of bitshuffle. */
#ifndef H5Q_CORE_FILTER_BIT_PLANES_H
#define H5Q_CORE_FILTER_BIT_PLANES_H

#include <stddef.h>
#include <stdint.h>

/* Join 8 rows of `width` bytes into 8 * width bytes: bit b of byte e comes from bit e of row b. */
void h5q_join_bit_planes(uint8_t *out, const uint8_t *rows, size_t width);
/* The same without the processor's extensions, for tests. */
void h5q_join_bit_planes_portably(uint8_t *out, const uint8_t *rows, size_t width);
/* The reverse. */
void h5q_split_bit_planes(uint8_t *rows, const uint8_t *bytes, size_t width);

#endif
