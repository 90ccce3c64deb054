#include "format/free_space.h"

#include "base/checksum.h"

static bool verify_sections(const h5q_address_space *v, uint64_t manager, uint64_t address, uint64_t size,
                            h5q_error *err) {
    h5q_buffer bytes = {0};
    h5q_cursor c = h5q_load(v, address, size, &bytes, "free-space list", err);
    h5q_signature(&c, "FSSE");
    h5q_trailing_checksum(&c);
    h5q_version_byte(&c, 0, 0);
    h5q_need(&c, h5q_address(&c) == manager, "belongs to another manager");
    h5q_buffer_free(&bytes);
    return h5q_ok(err);
}

bool h5q_verify_free_space(const h5q_address_space *v, uint64_t address, h5q_damage *damage, h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    uint8_t bytes[288];
    h5q_cursor c = h5q_peek(v, address, bytes, sizeof bytes, "free-space manager", err);
    h5q_signature(&c, "FSHD");
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, 9 + 5 * (uint64_t)c.length_size); /* its client, statistics and tuning */
    uint64_t sections = h5q_address(&c), size = h5q_length(&c);
    h5q_skip(&c, c.length_size); /* the room that the list has */
    if (h5q_checksum(&c) && sections != H5Q_NO_ADDRESS) verify_sections(v, address, sections, size, err);
    return h5q_ok(err) || h5q_step_over(damage, err);
}

/* The addresses end the message: one for each kind of allocation, and from version 1 for each in two sizes.
 */
bool h5q_verify_file_space(const h5q_address_space *v, h5q_cursor *message, h5q_damage *damage) {
    enum { KINDS = 6 };
    if (!v->info.space_persists) return true;
    unsigned version = h5q_u8(message), length_size = message->length_size;
    h5q_skip(message, version ? 4 + 2 * length_size + message->offset_size : 1 + length_size);
    for (unsigned i = 0; i < (version ? 2 * KINDS : KINDS); i++) {
        uint64_t address = h5q_address(message);
        if (!h5q_ok(message->err)) return h5q_step_over(damage, message->err);
        if (!h5q_verify_free_space(v, address, damage, message->err)) return false;
    }
    return true;
}
