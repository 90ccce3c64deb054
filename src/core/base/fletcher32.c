/* Fletcher's checksum over big-endian 16-bit words: the sum of the words, and the sum of those sums. */
#include "core/base/checksum.h"
#include "core/base/cpu.h"

/* Each of the lanes sums every 32nd word; 32 bits hold its sum of sums for this many rounds. */
enum { LANES = 32, MOST_ROUNDS = 256 };

typedef struct {
    uint64_t words, sums;
} fletcher;

/* End-around carry: a nonzero multiple of 65535 stays 65535. */
static uint64_t reduce(uint64_t sum) {
    return sum ? (sum - 1) % 65535 + 1 : 0;
}

H5Q_KERNEL void add_rounds(fletcher *f, const uint8_t *bytes, size_t rounds) {
    uint32_t words[LANES] = {0}, sums[LANES] = {0};
    for (size_t round = 0; round < rounds; round++, bytes += 2 * LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            words[lane] += (uint32_t)bytes[2 * lane] << 8 | bytes[2 * lane + 1];
            sums[lane] += words[lane];
        }
    }
    f->sums += rounds * LANES * f->words;
    for (size_t lane = 0; lane < LANES; lane++) {
        f->words += words[lane];
        f->sums += (uint64_t)LANES * sums[lane] - lane * (uint64_t)words[lane];
    }
    *f = (fletcher){reduce(f->words), reduce(f->sums)};
}

H5Q_KERNEL uint32_t fletcher32(const uint8_t *bytes, size_t size) {
    fletcher f = {0, 0};
    size_t done = 0;
    for (size_t rounds; (rounds = h5q_min((size - done) / (2 * LANES), MOST_ROUNDS));
         done += rounds * 2 * LANES)
        add_rounds(&f, bytes + done, rounds);
    for (; done < size; done += 2) {
        f.words += (unsigned)bytes[done] << 8 | (done + 1 < size ? bytes[done + 1] : 0);
        f.sums += f.words;
    }
    return (uint32_t)(reduce(f.sums) << 16 | reduce(f.words));
}

uint32_t h5q_portable_fletcher32(const uint8_t *bytes, size_t size) {
    return fletcher32(bytes, size);
}

#ifdef H5Q_AVX2
H5Q_AVX2 static uint32_t avx2_fletcher32(const uint8_t *bytes, size_t size) {
    return fletcher32(bytes, size);
}
#endif

uint32_t h5q_fletcher32(const uint8_t *bytes, size_t size) {
#ifdef H5Q_AVX2
    if (h5q_has_avx2()) return avx2_fletcher32(bytes, size);
#endif
    return h5q_portable_fletcher32(bytes, size);
}
