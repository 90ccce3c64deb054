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

uint64_t h5q_end_section(h5q_section *section) {
    h5q_close_collection(&section->image, &section->collection, H5Q_SMALLEST_COLLECTION);
    flush(section);
    uint64_t end = section->image.origin;
    h5q_free_image(&section->image);
    return end;
}

uint8_t *h5q_add_heap_object(h5q_section *heaps, uint64_t size, h5q_heap_id *id) {
    size_t used = heaps->collection.objects ? heaps->image.size - heaps->collection.start : 0;
    if (used >= H5Q_SMALLEST_COLLECTION && used + size > FULL_COLLECTION) {
        h5q_close_collection(&heaps->image, &heaps->collection, H5Q_SMALLEST_COLLECTION);
        h5q_advance_section(heaps);
    }
    return h5q_encode_heap_object(&heaps->image, &heaps->collection, size, id);
}
