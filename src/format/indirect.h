/* Elements that stand for a value elsewhere: variable-length data and references. */
#ifndef H5Q_FORMAT_INDIRECT_H
#define H5Q_FORMAT_INDIRECT_H

#include "base/arena.h"
#include "format/address_space.h"

/* The place of an object in the global heap. Address 0 means null. */
typedef struct {
    uint64_t collection;
    uint32_t index;
} h5q_heap_id;

typedef struct {
    uint32_t count;
    h5q_heap_id id;
} h5q_variable;

/* In place, as a dump does this once per string; decoding the type checked that the fields fit. */
static inline h5q_variable h5q_decode_variable(const h5q_type *type, const uint8_t *element) {
    return (h5q_variable){(uint32_t)h5q_load_le(element, 4),
                          {h5q_load_le(element + 4, (unsigned)h5q_min(type->size - 8, 8)),
                           (uint32_t)h5q_load_le(element + type->size - 4, 4)}};
}

/* A heap index has 16 bits but is stored in 32. When a virtual dataset passes on the elements of another
 * file, the spare bits hold a tag that says which. */
enum { H5Q_TAG_SHIFT = 16, H5Q_LARGEST_TAG = 0xffff };
void h5q_tag_variables(const h5q_type *type, uint8_t *elements, size_t count, unsigned tag);

typedef struct {
    unsigned kind;
    bool in_other_file;
    uint64_t address; /* of the target, if the element holds it; else 0 */
    h5q_heap_id rest; /* where the reference goes on; null if it does not */
} h5q_reference_head;

bool h5q_decode_reference_head(h5q_cursor *element, h5q_reference_form form, h5q_reference_head *head);
bool h5q_decode_reference_rest(h5q_cursor *rest, const h5q_reference_head *head, h5q_arena *arena,
                               h5q_reference *reference);

#endif
