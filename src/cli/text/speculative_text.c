#include "cli/text/speculative_text.h"

#include "cli/text/memory.h"
#include "core/base/checked.h"

enum {
    MOST_TEXT_BYTES = 512 << 10,
    MOST_ELEMENTS = 16 << 10, /* of one array */
    MOST_VALUE_BYTES = 256 << 10
};

static void abandon_for_message(reporter *r, const h5q_error *message, bool is_warning) {
    (void)message, (void)is_warning;
    ((speculative_text *)r)->is_abandoned = true;
}

void start_speculative_text(speculative_text *text, const reporter *r, const output *out) {
    text->reporter = (reporter){.file = r->file, .divert = abandon_for_message};
    text->out = (output){.is_terminal = out->is_terminal, .holds = MOST_TEXT_BYTES};
    text->is_abandoned = false;
}

void clear_speculative_text(speculative_text *text) {
    text->out.buffer.size = 0;
    text->out.failure = 0;
    text->is_abandoned = false;
}

bool has_room_in(speculative_text *text, const h5q_object *array) {
    if (!text) return true;
    const h5q_info *info = h5q_describe(array);
    const uint64_t *chunk_dims = info->storage->chunk_dims;
    uint64_t decoded =
        h5q_max(info->shape->elements, chunk_dims ? h5q_product(chunk_dims, info->shape->rank) : 0);
    if (decoded > MOST_ELEMENTS || decoded * info->type->size > MOST_VALUE_BYTES ||
        info->storage->layout == H5Q_VIRTUAL)
        text->is_abandoned = true;
    return !text->is_abandoned && !text->out.failure;
}

bool commit_speculative_text(const speculative_text *text, const h5q_map *objects, output *out,
                             h5q_map *shown) {
    if (text->is_abandoned || text->out.failure || out->failure) return false;
    uint64_t file, address;
    for (size_t at = 0; objects && h5q_map_next(objects, &at, &file, &address);)
        if (h5q_map_get(shown, file, address)) return false;
    for (size_t at = 0; objects && h5q_map_next(objects, &at, &file, &address);)
        add_to_set(shown, file, address);
    output_write(out, text->out.buffer.data, text->out.buffer.size);
    return true;
}
