#include "core/format/hole_list.h"

static const char signature[] = "H5QF";

void h5q_encode_hole_list(h5q_image *out, const h5q_hole *holes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        h5q_put_u64(out, holes[i].address);
        h5q_put_u64(out, holes[i].size);
        h5q_put_u8(out, holes[i].content == H5Q_RAW_DATA);
    }
    h5q_put_trailer(out, signature);
}

static bool add_hole(h5q_vector *holes, h5q_hole hole, h5q_error *err) {
    h5q_hole *added = h5q_vector_push(holes, sizeof *added, err);
    if (added) *added = hole;
    return added;
}

bool h5q_read_hole_list(const h5q_address_space *space, h5q_vector *holes, h5q_error *err) {
    uint64_t end = space->info.expected_size - space->info.user_block;
    h5q_buffer bytes = {0};
    h5q_cursor c = {0};
    bool is_sound = h5q_load_by_trailer(space, space->superblock_size, end, signature, &bytes, &c, err);
    uint64_t start = c.origin - space->info.user_block;
    h5q_error malformed;
    c.err = h5q_clear(&malformed);
    while (is_sound && h5q_left(&c)) {
        h5q_hole hole = {.address = h5q_u64(&c)};
        hole.size = h5q_u64(&c);
        hole.content = h5q_u8(&c) ? H5Q_RAW_DATA : H5Q_METADATA;
        is_sound = h5q_ok(&malformed) && hole.size > 0 && hole.address >= space->superblock_size &&
                   h5q_add(hole.address, hole.size) <= start && add_hole(holes, hole, err);
    }
    h5q_buffer_free(&bytes);
    is_sound = is_sound && add_hole(holes, (h5q_hole){start, end - start, H5Q_METADATA}, err);
    if (!is_sound) h5q_vector_free(holes);
    return is_sound;
}
