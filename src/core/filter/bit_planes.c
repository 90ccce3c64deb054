/* Column i of the eight rows is a matrix of 8 by 8 bits, whose transpose is bytes 8i to 8i + 7 of the result.
 * All kernels transpose a word's worth of columns at once, by swapping ever smaller quarters between rows,
 * and then put the bytes in order. */
#include "core/filter/bit_planes.h"

#include "core/base/cpu.h"
#include "core/base/cursor.h"

#ifdef H5Q_AVX2
#include <immintrin.h>
#elif defined(H5Q_NEON)
#include <arm_neon.h>
#endif

enum { ROWS = 8 };

/* In each pair of rows `distance` apart, trade the fields of `mask << shift` for those of `mask`. */
static inline void swap_fields(uint64_t row[ROWS], unsigned distance, unsigned shift, uint64_t mask) {
#pragma GCC unroll 8
    for (unsigned r = 0; r < ROWS; r++) {
        if (r & distance) continue;
        uint64_t difference = (row[r] >> shift ^ row[r + distance]) & mask;
        row[r] ^= difference << shift;
        row[r + distance] ^= difference;
    }
}

static inline void transpose_bits(uint64_t row[ROWS]) {
    swap_fields(row, 4, 4, 0x0f0f0f0f0f0f0f0f);
    swap_fields(row, 2, 2, 0x3333333333333333);
    swap_fields(row, 1, 1, 0x5555555555555555);
}

static inline void transpose_bytes(uint64_t row[ROWS]) {
    swap_fields(row, 4, 32, 0x00000000ffffffff);
    swap_fields(row, 2, 16, 0x0000ffff0000ffff);
    swap_fields(row, 1, 8, 0x00ff00ff00ff00ff);
}

/* Up to 8 columns. */
static inline void join_columns(uint8_t *out, const uint8_t *rows, size_t width, unsigned count) {
    uint64_t row[ROWS];
#pragma GCC unroll 8
    for (unsigned r = 0; r < ROWS; r++) row[r] = h5q_load_le(rows + r * width, count);
    transpose_bits(row);
    transpose_bytes(row);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    for (unsigned r = 0; r < ROWS; r++) row[r] = __builtin_bswap64(row[r]);
#endif
    memcpy(out, row, ROWS * count);
}

static void join_from(size_t column, uint8_t *out, const uint8_t *rows, size_t width) {
    for (; column + 8 <= width; column += 8) join_columns(out + ROWS * column, rows + column, width, 8);
    if (column < width) join_columns(out + ROWS * column, rows + column, width, (unsigned)(width - column));
}

static inline void split_columns(uint8_t *rows, const uint8_t *bytes, size_t width, unsigned count) {
    uint64_t row[ROWS] = {0};
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++) row[i] = h5q_load_le(bytes + ROWS * i, ROWS);
    transpose_bytes(row);
    transpose_bits(row);
#pragma GCC unroll 8
    for (unsigned r = 0; r < ROWS; r++) h5q_store_le(rows + r * width, count, row[r]);
}

static void split_from(size_t column, uint8_t *rows, const uint8_t *bytes, size_t width) {
    for (; column + 8 <= width; column += 8) split_columns(rows + column, bytes + ROWS * column, width, 8);
    if (column < width)
        split_columns(rows + column, bytes + ROWS * column, width, (unsigned)(width - column));
}

#ifdef H5Q_AVX2
H5Q_AVX2 static inline void swap_fields_avx2(__m256i row[ROWS], int distance, char mask) {
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
        if (r & distance) continue;
        __m256i difference =
            (_mm256_srli_epi64(row[r], distance) ^ row[r + distance]) & _mm256_set1_epi8(mask);
        row[r] ^= _mm256_slli_epi64(difference, distance);
        row[r + distance] ^= difference;
    }
}

/* A perfect shuffle of bytes, within each half of the registers. Three of them interleave eight rows, and
 * four more undo that. */
H5Q_AVX2 static inline void riffle(__m256i row[ROWS]) {
    __m256i old[ROWS];
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) old[r] = row[r];
#pragma GCC unroll 4
    for (int r = 0; r < ROWS / 2; r++) {
        row[2 * r] = _mm256_unpacklo_epi8(old[r], old[r + ROWS / 2]);
        row[2 * r + 1] = _mm256_unpackhi_epi8(old[r], old[r + ROWS / 2]);
    }
}

/* Returns how many columns it joined. */
H5Q_AVX2 static size_t join_avx2(uint8_t *out, const uint8_t *rows, size_t width) {
    size_t column = 0;
    for (; column + sizeof(__m256i) <= width; column += sizeof(__m256i)) {
        __m256i row[ROWS];
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++)
            row[r] = _mm256_loadu_si256((const __m256i *)(rows + r * width + column));
        swap_fields_avx2(row, 4, 0x0f);
        swap_fields_avx2(row, 2, 0x33);
        swap_fields_avx2(row, 1, 0x55);
        riffle(row);
        riffle(row);
        riffle(row);
        __m128i *halves = (__m128i *)(out + ROWS * column);
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++) _mm256_storeu2_m128i(halves + ROWS + r, halves + r, row[r]);
    }
    return column;
}

H5Q_AVX2 static size_t split_avx2(uint8_t *rows, const uint8_t *bytes, size_t width) {
    size_t column = 0;
    for (; column + sizeof(__m256i) <= width; column += sizeof(__m256i)) {
        __m256i row[ROWS];
        const __m128i *halves = (const __m128i *)(bytes + ROWS * column);
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++) row[r] = _mm256_loadu2_m128i(halves + ROWS + r, halves + r);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) riffle(row);
        swap_fields_avx2(row, 4, 0x0f);
        swap_fields_avx2(row, 2, 0x33);
        swap_fields_avx2(row, 1, 0x55);
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++) _mm256_storeu_si256((__m256i *)(rows + r * width + column), row[r]);
    }
    return column;
}
#elif defined(H5Q_NEON)
static inline void swap_fields_neon(uint8x16_t row[ROWS], int distance, uint8_t mask) {
#pragma GCC unroll 8
    for (int r = 0; r < ROWS; r++) {
        if (r & distance) continue;
        uint8x16_t difference = (row[r] >> distance ^ row[r + distance]) & vdupq_n_u8(mask);
        row[r] ^= difference << distance;
        row[r + distance] ^= difference;
    }
}

/* A perfect shuffle of bytes. Three of them interleave eight rows, and four more undo that. */
static inline void riffle(uint8x16_t row[ROWS]) {
    uint8x16_t old[ROWS];
    memcpy(old, row, sizeof old);
#pragma GCC unroll 4
    for (int r = 0; r < ROWS / 2; r++) {
        row[2 * r] = vzip1q_u8(old[r], old[r + ROWS / 2]);
        row[2 * r + 1] = vzip2q_u8(old[r], old[r + ROWS / 2]);
    }
}

/* Returns how many columns it joined. */
static size_t join_neon(uint8_t *out, const uint8_t *rows, size_t width) {
    size_t column = 0;
    for (; column + sizeof(uint8x16_t) <= width; column += sizeof(uint8x16_t)) {
        uint8x16_t row[ROWS];
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++) row[r] = vld1q_u8(rows + r * width + column);
        swap_fields_neon(row, 4, 0x0f);
        swap_fields_neon(row, 2, 0x33);
        swap_fields_neon(row, 1, 0x55);
        riffle(row);
        riffle(row);
        riffle(row);
        memcpy(out + ROWS * column, row, sizeof row);
    }
    return column;
}

static size_t split_neon(uint8_t *rows, const uint8_t *bytes, size_t width) {
    size_t column = 0;
    for (; column + sizeof(uint8x16_t) <= width; column += sizeof(uint8x16_t)) {
        uint8x16_t row[ROWS];
        memcpy(row, bytes + ROWS * column, sizeof row);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) riffle(row);
        swap_fields_neon(row, 4, 0x0f);
        swap_fields_neon(row, 2, 0x33);
        swap_fields_neon(row, 1, 0x55);
#pragma GCC unroll 8
        for (size_t r = 0; r < ROWS; r++) vst1q_u8(rows + r * width + column, row[r]);
    }
    return column;
}
#endif

void h5q_join_bit_planes(uint8_t *out, const uint8_t *rows, size_t width) {
    size_t done = 0;
#ifdef H5Q_AVX2
    if (h5q_has_avx2()) done = join_avx2(out, rows, width);
#elif defined(H5Q_NEON)
    done = join_neon(out, rows, width);
#endif
    join_from(done, out, rows, width);
}

void h5q_join_bit_planes_portably(uint8_t *out, const uint8_t *rows, size_t width) {
    join_from(0, out, rows, width);
}

void h5q_split_bit_planes(uint8_t *rows, const uint8_t *bytes, size_t width) {
    size_t done = 0;
#ifdef H5Q_AVX2
    if (h5q_has_avx2()) done = split_avx2(rows, bytes, width);
#elif defined(H5Q_NEON)
    done = split_neon(rows, bytes, width);
#endif
    split_from(done, rows, bytes, width);
}
