/* The counterpart of the cursor: bytes that are being put together for a file. The first failure sticks,
 * and nothing is added after it, so an encoder reads like the specification's table. */
#ifndef H5Q_CORE_FORMAT_ENCODING_H
#define H5Q_CORE_FORMAT_ENCODING_H

#include "core/base/cursor.h"

/* A new file's sizes of offsets and lengths. */
enum { H5Q_NEW_OFFSET_SIZE = 8, H5Q_NEW_LENGTH_SIZE = 8 };

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    uint64_t origin; /* the address of bytes[0] */
    h5q_error *err;
    unsigned offset_size, length_size; /* of the file; 0 stands for those of a new file */
    uint64_t page_size;                /* 0 unless the blocks are placed as in a paged file */
} h5q_image;

static inline unsigned h5q_offset_size(const h5q_image *out) {
    return out->offset_size ? out->offset_size : H5Q_NEW_OFFSET_SIZE;
}

static inline unsigned h5q_length_size(const h5q_image *out) {
    return out->length_size ? out->length_size : H5Q_NEW_LENGTH_SIZE;
}

/* An empty image for the same file, which shares the error. */
static inline h5q_image h5q_image_like(const h5q_image *other) {
    return (h5q_image){
        .err = other->err, .offset_size = other->offset_size, .length_size = other->length_size};
}

/* Append zeros. They move when the image next grows. NULL after a failure. */
uint8_t *h5q_extend(h5q_image *out, uint64_t size);
void h5q_free_image(h5q_image *image);

/* Fail with H5Q_INVALID unless `holds`. True if nothing has failed so far. */
static inline bool h5q_require(h5q_error *err, bool holds, const char *problem) {
    if (!holds) h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", problem);
    return holds && h5q_ok(err);
}

static inline uint64_t h5q_next_address(const h5q_image *out) {
    return out->origin + out->size;
}

static inline h5q_span h5q_image_bytes(const h5q_image *image) {
    return (h5q_span){image->bytes, image->size};
}

/* A little-endian field. A value that does not fit is a failure. */
void h5q_put_any_uint(h5q_image *out, unsigned width, uint64_t value);

/* The same, with the usual case inline: with room for 8 bytes, any width is one store. */
static inline void h5q_put_uint(h5q_image *out, unsigned width, uint64_t value) {
    if (out->capacity - out->size <= sizeof value || value > h5q_low_bits(8 * width) || !h5q_ok(out->err)) {
        h5q_put_any_uint(out, width, value);
        return;
    }
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        memcpy(out->bytes + out->size, &value, sizeof value);
    else
        h5q_store_le(out->bytes + out->size, width, value);
    out->size += width;
}

/* Set a field that was put earlier, at position `at`. */
void h5q_patch_uint(h5q_image *out, size_t at, unsigned width, uint64_t value);

static inline void h5q_put_u8(h5q_image *out, uint64_t value) {
    h5q_put_uint(out, 1, value);
}

static inline void h5q_put_u16(h5q_image *out, uint64_t value) {
    h5q_put_uint(out, 2, value);
}

static inline void h5q_put_u32(h5q_image *out, uint64_t value) {
    h5q_put_uint(out, 4, value);
}

static inline void h5q_put_u64(h5q_image *out, uint64_t value) {
    h5q_put_uint(out, 8, value);
}

/* UINT64_MAX, which means undefined or unlimited, is all ones at any width. */
static inline void h5q_put_uint_or_none(h5q_image *out, unsigned width, uint64_t value) {
    h5q_put_uint(out, width, value == UINT64_MAX ? h5q_low_bits(8 * width) : value);
}

static inline void h5q_put_address(h5q_image *out, uint64_t address) {
    h5q_put_uint_or_none(out, h5q_offset_size(out), address);
}

static inline void h5q_put_length(h5q_image *out, uint64_t length) {
    h5q_put_uint_or_none(out, h5q_length_size(out), length);
}

void h5q_put_bytes(h5q_image *out, const void *bytes, size_t size);
/* Without its NUL, as a signature is. */
void h5q_put_text(h5q_image *out, const char *text);
/* With its NUL. */
void h5q_put_string(h5q_image *out, const char *text);
/* The checksum of all that was put from position `start` on. */
void h5q_put_checksum(h5q_image *out, size_t start);
/* Add zeros until what was put from position `start` on is a multiple of `unit` bytes. */
void h5q_pad(h5q_image *out, size_t start, size_t unit);

/* In a paged file, a block that is smaller than a page lies within one, and any other has whole pages to
 * itself. libhdf5's page buffer and its handling of free space rely on that. These give the address of a
 * block that could start at `address`, and the first address that is free after it. */
static inline uint64_t h5q_start_in_pages(uint64_t address, uint64_t size, uint64_t page_size) {
    return page_size && address % page_size + size > page_size ? h5q_round_up(address, page_size) : address;
}

static inline uint64_t h5q_end_in_pages(uint64_t start, uint64_t size, uint64_t page_size) {
    return page_size && size >= page_size ? h5q_round_up(start + size, page_size) : start + size;
}

/* Add the zeros that must come before a block of `size` bytes, and return its address. */
uint64_t h5q_begin_block(h5q_image *out, uint64_t size);
/* Add those that must follow the block at `address`, which ends the image. */
void h5q_end_block(h5q_image *out, uint64_t address);

/* For a size whose width may be 1, 2, 4 or 8 bytes: the binary logarithm of the least that will do. */
static inline unsigned h5q_width_code(uint64_t value) {
    return h5q_log2(2 * h5q_width_of(value) - 1);
}

#endif
