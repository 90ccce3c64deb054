#include "core/write/section.h"

#include "core/format/global_heap.h"

/* A reader loads a whole collection for one object. This size also keeps an index within its 16 bits. */
enum { FULL_COLLECTION = 64 << 10, WORTH_A_WRITE = 256 << 10 };

static bool flush(h5q_section *section) {
    h5q_image *image = &section->image;
    const h5q_writer *writer = section->writer;
    if (writer && h5q_ok(image->err))
        h5q_write_at(writer->file.descriptor, writer->user_block_size + image->origin, image->bytes,
                     image->size, image->err);
    image->origin += image->size;
    image->size = 0;
    return h5q_ok(image->err);
}

bool h5q_advance_section(h5q_section *section) {
    return section->image.size < WORTH_A_WRITE ? h5q_ok(section->image.err) : flush(section);
}

static void close_collection(h5q_section *heaps) {
    if (!heaps->collection.objects) return;
    h5q_close_collection(&heaps->image, &heaps->collection, H5Q_SMALLEST_COLLECTION);
    h5q_end_block(&heaps->image, heaps->image.origin + heaps->collection.start);
}

uint64_t h5q_end_section(h5q_section *section) {
    close_collection(section);
    h5q_begin_block(&section->image, section->image.page_size);
    flush(section);
    uint64_t end = section->image.origin;
    h5q_free_image(&section->image);
    return end;
}

/* A collection that starts a page may run on into the next ones. Any other must end within its page. */
static bool has_room(const h5q_section *heaps, uint64_t more) {
    uint64_t used = heaps->image.size - heaps->collection.start,
             address = heaps->image.origin + heaps->collection.start;
    if (used >= H5Q_SMALLEST_COLLECTION && used + more > FULL_COLLECTION) return false;
    uint64_t stored = h5q_heap_header_size(H5Q_NEW_LENGTH_SIZE) + h5q_round_up(more, H5Q_HEAP_ALIGNMENT);
    return h5q_start_in_pages(address, used + stored, heaps->image.page_size) == address;
}

uint8_t *h5q_add_heap_object(h5q_section *heaps, uint64_t size, h5q_heap_id *id) {
    if (heaps->collection.objects && !has_room(heaps, size)) {
        close_collection(heaps);
        h5q_advance_section(heaps);
    }
    if (!heaps->collection.objects) {
        uint64_t needed =
            2 * h5q_heap_header_size(H5Q_NEW_LENGTH_SIZE) + h5q_round_up(size, H5Q_HEAP_ALIGNMENT);
        h5q_begin_block(&heaps->image, h5q_max(needed, H5Q_SMALLEST_COLLECTION));
    }
    return h5q_encode_heap_object(&heaps->image, &heaps->collection, size, id);
}
