/* A part of the file that is encoded from its start to its end, and written a stretch at a time. */
#ifndef H5Q_CORE_WRITE_SECTION_H
#define H5Q_CORE_WRITE_SECTION_H

#include "core/write/writer.h"

typedef struct {
    h5q_image image;
    h5q_open_collection collection; /* in a section of global heaps */
    const h5q_writer *writer;       /* NULL if the section is only measured */
} h5q_section;

static inline h5q_section h5q_new_section(const h5q_writer *writer, uint64_t address, h5q_error *err) {
    return (h5q_section){.image = {.origin = address, .err = err, .page_size = h5q_page_size_of(writer)},
                         .writer = writer};
}

static inline h5q_section h5q_measured_section(const h5q_writer *writer, h5q_error *err) {
    return (h5q_section){.image = {.err = err, .page_size = h5q_page_size_of(writer)}};
}

/* Say that all in the image is final, so that it may be written. */
bool h5q_advance_section(h5q_section *section);

/* Write the rest, release the image, and return the address that follows the section. In a paged file that
 * starts a page. */
uint64_t h5q_end_section(h5q_section *section);

/* Add an object to a section of global heaps. Returns the room for its bytes, which lasts until the next. */
uint8_t *h5q_add_heap_object(h5q_section *heaps, uint64_t size, h5q_heap_id *id);

#endif
