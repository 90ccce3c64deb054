/* Elements that stand for a value elsewhere: variable-length data and references. indirect.c has the layouts.
 */
#ifndef H5Q_CORE_FORMAT_INDIRECT_H
#define H5Q_CORE_FORMAT_INDIRECT_H

#include "core/base/arena.h"
#include "core/format/address_space.h"

enum { H5Q_VARIABLE_COUNT_SIZE = 4, H5Q_HEAP_INDEX_SIZE = 4 };

/* The place of an object in the global heap. Address 0 means null. */
typedef struct {
    uint64_t collection;
    uint32_t index;
} h5q_heap_id;

typedef struct {
    uint32_t count;
    h5q_heap_id id;
} h5q_variable;

/* The size of the address in an element of a variable string or sequence. */
static inline unsigned h5q_variable_address_size(const h5q_type *type) {
    return (unsigned)type->size - H5Q_VARIABLE_COUNT_SIZE - H5Q_HEAP_INDEX_SIZE;
}

/* In place, as a dump does this once per string; decoding the type checked that the fields fit. */
static inline h5q_variable h5q_decode_variable(const h5q_type *type, const uint8_t *element) {
    unsigned width = (unsigned)h5q_min(h5q_variable_address_size(type), sizeof(uint64_t));
    return (h5q_variable){
        (uint32_t)h5q_load_le(element, H5Q_VARIABLE_COUNT_SIZE),
        {h5q_load_le(element + H5Q_VARIABLE_COUNT_SIZE, width),
         (uint32_t)h5q_load_le(element + type->size - H5Q_HEAP_INDEX_SIZE, H5Q_HEAP_INDEX_SIZE)}};
}

/* An address that does not fit becomes the undefined one. */
void h5q_encode_variable(const h5q_type *type, h5q_variable variable, uint8_t *element);

/* The last two bytes of each of these elements are spare: a heap index has 16 bits but is stored in 32, and
 * no file is so large that an object's address takes more than 48. When a virtual dataset passes on the
 * elements of a source, they hold a tag that says which. */
enum { H5Q_TAG_SHIFT = 16, H5Q_TAG_SIZE = 2, H5Q_LARGEST_TAG = 0xffff };
/* False if it holds an object reference that is no wider than a short address. */
bool h5q_has_room_for_tags(const h5q_type *type);
void h5q_tag_elements(const h5q_type *type, uint8_t *elements, size_t count, unsigned tag);

static inline unsigned h5q_tag_in(const h5q_type *type, const uint8_t *element) {
    return (unsigned)h5q_load_le(element + type->size - H5Q_TAG_SIZE, H5Q_TAG_SIZE);
}

typedef enum {
    H5Q_NULL_REFERENCE,
    H5Q_OLD_REGION_REFERENCE,
    H5Q_OBJECT_REFERENCE,
    H5Q_REGION_REFERENCE,
    H5Q_ATTRIBUTE_REFERENCE
} h5q_reference_kind;

enum { H5Q_REFERENCE_IN_OTHER_FILE = 0x01 };

/* The part of a reference that its element holds. */
typedef struct {
    h5q_reference_kind kind;
    bool in_other_file;
    uint64_t address;   /* of the target, if the element holds it; else 0 */
    h5q_heap_id rest;   /* where the reference goes on; null if it does not */
    uint32_t rest_size; /* an old region reference does not state it */
} h5q_reference_head;

bool h5q_decode_reference_head(h5q_cursor *element, h5q_reference_form form, h5q_reference_head *head);
bool h5q_decode_reference_rest(h5q_cursor *rest, const h5q_reference_head *head, h5q_arena *arena,
                               h5q_reference *reference);

#endif
