/* The two checksums of the format. */
#ifndef H5Q_CORE_BASE_CHECKSUM_H
#define H5Q_CORE_BASE_CHECKSUM_H

#include "core/base/cursor.h"

/* Bob Jenkins' lookup3 with seed 0: it guards metadata and hashes names. */
uint32_t h5q_lookup3(const void *bytes, size_t size);
uint32_t h5q_fletcher32(const uint8_t *bytes, size_t size);
/* The same without processor-specific instructions. */
uint32_t h5q_portable_fletcher32(const uint8_t *bytes, size_t size);

/* Fuzz builds accept any checksum, so that mutated bytes reach the decoders. */
static inline bool h5q_checksums_match(uint32_t stored, uint32_t computed) {
#ifdef FUZZING_BUILD_UNSAFE_FOR_PRODUCTION
    computed = stored;
#endif
    return stored == computed;
}

/* Read the checksum at the cursor and compare it with that of all the bytes before. */
bool h5q_checksum(h5q_cursor *c);
/* The same for a checksum in the last four bytes, which are then cut off. The cursor does not move. */
bool h5q_trailing_checksum(h5q_cursor *c);

#endif
