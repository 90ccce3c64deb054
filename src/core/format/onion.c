/* The specification has no section on this. The layouts are:
 *
 *     header    "OHDH", version 1, flags (3), page size (4), original size, history address, history size
 *     history   "OWHS", version (4), count, then for each revision: address, size, checksum (4)
 *     revision  "ORRS", version (4), number, parent, time (16), file size, page size (4), page count,
 *               comment size (4), then for each page: offset, address, checksum (4); then the comment
 *
 * Other fields have 8 bytes, and each structure ends in a Fletcher32 checksum. A revision lists every page
 * that has changed since the original, so its parents do not matter. */
#include "core/format/onion.h"

#include "core/base/checksum.h"
#include "core/format/address_space.h"
#include "core/io/overlay.h"

#include <inttypes.h>

enum { HEADER_SIZE = 40, ENTRY_SIZE = 20, BYTES_AFTER_VERSION = 3, NUMBER_PARENT_AND_TIME = 32 };

typedef struct {
    uint64_t address, size;
} place;

typedef struct {
    h5q_address_space space; /* of the history file */
    h5q_buffer bytes;
    h5q_error *err;
    uint64_t original_size, file_size, revisions;
    h5q_vector pages; /* of h5q_patch */
} onion;

/* A cursor after the signature and version. */
static h5q_cursor load(onion *o, place at, const char *signature, const char *what) {
    h5q_cursor c = h5q_load(&o->space, at.address, at.size, &o->bytes, what, o->err);
    if (h5q_signature(&c, signature) && h5q_has(&c, 1, H5Q_CHECKSUM_SIZE)) {
        c.size -= H5Q_CHECKSUM_SIZE;
        uint32_t stored = (uint32_t)h5q_load_le(c.bytes + c.size, H5Q_CHECKSUM_SIZE);
        h5q_need(&c, h5q_checksums_match(stored, h5q_fletcher32(c.bytes, c.size)), "wrong checksum");
    }
    h5q_version_byte(&c, 1, 1);
    h5q_skip(&c, BYTES_AFTER_VERSION);
    return c;
}

static place decode_place(h5q_cursor *c) {
    uint64_t address = h5q_u64(c);
    return (place){address, h5q_u64(c)};
}

static place find_history(onion *o) {
    h5q_cursor c = load(o, (place){0, HEADER_SIZE}, "OHDH", "onion header");
    h5q_u32(&c); /* the page size, which each revision gives again */
    o->file_size = o->original_size = h5q_u64(&c);
    return decode_place(&c);
}

static void read_revision(onion *o, place at) {
    h5q_cursor c = load(o, at, "ORRS", "onion revision");
    h5q_skip(&c, NUMBER_PARENT_AND_TIME);
    o->file_size = h5q_u64(&c);
    uint64_t page_size = h5q_u32(&c), count = h5q_u64(&c);
    h5q_u32(&c); /* the size of the comment */
    for (; count && h5q_has(&c, count, ENTRY_SIZE); count--) {
        uint64_t offset = h5q_u64(&c), address = h5q_u64(&c);
        h5q_skip(&c, H5Q_CHECKSUM_SIZE); /* the revision's own covers these bytes too */
        if (!h5q_need(&c, h5q_add(offset, page_size) < UINT64_MAX, "a page has a bad offset") ||
            !h5q_space_holds(&o->space, address, page_size, "onion page", o->err))
            return;
        h5q_patch *page = h5q_vector_push(&o->pages, sizeof *page, o->err);
        if (page) *page = (h5q_patch){offset, page_size, address};
    }
}

static void read_history(onion *o, uint64_t wanted) {
    h5q_cursor c = load(o, find_history(o), "OWHS", "onion history");
    o->revisions = h5q_u64(&c);
    if (wanted == H5Q_UNLIMITED) wanted = o->revisions;
    if (wanted > o->revisions)
        h5q_set_error(o->err, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "there is no revision %" PRIu64 "; the latest is %" PRIu64, wanted, o->revisions);
    if (wanted == 0) return;
    h5q_skip(&c, h5q_mul(wanted - 1, ENTRY_SIZE));
    read_revision(o, decode_place(&c));
}

h5q_store *h5q_onion_store(h5q_store *original, h5q_store *history, const h5q_options *options,
                           uint64_t *revisions, h5q_error *err) {
    onion o = {.space = {.store = history, .options = options}, .err = err};
    read_history(&o, options->revision);
    h5q_buffer_free(&o.bytes);
    if (original->size < o.original_size)
        h5q_set_error(err, H5Q_TRUNCATED, original->size,
                      "truncated: the original should have %" PRIu64 " bytes but has %" PRIu64,
                      o.original_size, original->size);
    h5q_store *store = h5q_ok(err) ? h5q_revised_store(original, history, o.pages, o.file_size, err) : NULL;
    if (!store) h5q_vector_free(&o.pages);
    *revisions = o.revisions;
    return store;
}
