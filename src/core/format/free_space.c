/*     manager  "FSHD", version (1), client (1), four statistics (L each), four settings (2 each), largest
 *              section (L), address of the list (O), its size (L), its room (L), checksum (4)
 *     list     "FSSE", version (1), address of the manager (O), sections, checksum (4) */
#include "core/format/free_space.h"

#include "core/base/checksum.h"

enum { LARGEST_MANAGER = 18 + 8 * H5Q_WIDEST_FIELD, CLIENT_AND_SETTINGS = 9, LENGTHS_BEFORE_LIST = 5 };

static bool verify_sections(const h5q_address_space *space, uint64_t manager, uint64_t address, uint64_t size,
                            h5q_error *err) {
    h5q_buffer bytes = {0};
    h5q_cursor c = h5q_load(space, address, size, &bytes, "free-space list", err);
    h5q_signature(&c, "FSSE");
    h5q_trailing_checksum(&c);
    h5q_version_byte(&c, 0, 0);
    h5q_need(&c, h5q_address(&c) == manager, "belongs to another manager");
    h5q_buffer_free(&bytes);
    return h5q_ok(err);
}

bool h5q_verify_free_space(const h5q_address_space *space, uint64_t address, h5q_damage *damage,
                           h5q_error *err) {
    if (address == H5Q_NO_ADDRESS) return true;
    uint8_t bytes[LARGEST_MANAGER];
    h5q_cursor c = h5q_peek(space, address, bytes, sizeof bytes, "free-space manager", err);
    h5q_signature(&c, "FSHD");
    h5q_version_byte(&c, 0, 0);
    h5q_skip(&c, CLIENT_AND_SETTINGS + LENGTHS_BEFORE_LIST * (uint64_t)c.length_size);
    uint64_t sections = h5q_address(&c), size = h5q_length(&c);
    h5q_claim(space, sections, h5q_length(&c)); /* the room that the list has */
    h5q_claim(space, address, c.position + H5Q_CHECKSUM_SIZE);
    if (h5q_checksum(&c) && sections != H5Q_NO_ADDRESS) verify_sections(space, address, sections, size, err);
    return h5q_ok(err) || h5q_step_over(damage, err);
}

/* The addresses end the message: one for each kind of allocation, and from version 1 for each in two sizes.
 */
bool h5q_verify_file_space(const h5q_address_space *space, h5q_cursor *message, h5q_damage *damage) {
    enum { KINDS = 6 };
    if (!space->info.space_persists) return true;
    unsigned version = h5q_u8(message);
    h5q_u8(message);              /* the strategy */
    if (version) h5q_u8(message); /* whether managers persist */
    h5q_length(message);          /* the threshold */
    if (version) {
        h5q_length(message);  /* the page size */
        h5q_u16(message);     /* the page-end threshold */
        h5q_address(message); /* the end of the file before the managers */
    }
    for (unsigned i = 0; i < (version ? 2 * KINDS : KINDS); i++) {
        uint64_t address = h5q_address(message);
        if (!h5q_ok(message->err)) return h5q_step_over(damage, message->err);
        if (!h5q_verify_free_space(space, address, damage, message->err)) return false;
    }
    return true;
}
