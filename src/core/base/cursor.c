#include "core/base/cursor.h"

static uint64_t here(const h5q_cursor *c) {
    return h5q_add(c->origin, c->position);
}

void h5q_cursor_reject(h5q_cursor *c, const char *problem) {
    h5q_set_error(c->err, H5Q_CORRUPT, here(c), "%s: %s", c->what, problem);
}

void h5q_cursor_overrun(h5q_cursor *c) {
    if (c->truncation) h5q_set_error(c->err, H5Q_TRUNCATED, c->origin, "%s: %s", c->what, c->truncation);
    h5q_cursor_reject(c, "ends too soon");
}

/* Offsets and lengths may take 16 or 32 bytes, though no real value needs more than 8. */
uint64_t h5q_wide_uint(h5q_cursor *c, unsigned width) {
    const uint8_t *bytes = h5q_take(c, width);
    if (!bytes) return 0;
    uint64_t value = h5q_load_le(bytes, 8);
    for (unsigned i = 8; i < width; i++)
        h5q_need(c, bytes[i] == 0 || (bytes[i] == 0xff && value == UINT64_MAX), "a number exceeds 64 bits");
    return value;
}

bool h5q_signature(h5q_cursor *c, const char signature[4]) {
    uint64_t offset = here(c);
    const uint8_t *found = h5q_take(c, 4);
    if (found && memcmp(found, signature, 4) == 0) return true;
    return h5q_fail(c->err, H5Q_CORRUPT, offset, "%s: the signature %.4s is missing", c->what, signature);
}

void h5q_reject_version(h5q_cursor *c, unsigned version) {
    h5q_set_error(c->err, H5Q_CORRUPT, here(c) - 1, "%s: unknown version %u", c->what, version);
}

const char *h5q_string(h5q_cursor *c, unsigned alignment) {
    if (!h5q_has(c, 1, 1)) return "";
    const char *text = (const char *)c->bytes + c->position;
    h5q_skip(c, h5q_round_up(strnlen(text, h5q_left(c)) + 1, alignment));
    return h5q_ok(c->err) ? text : "";
}
