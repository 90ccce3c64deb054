#include "format/indirect.h"

#include "format/region.h"

enum { OLD_REGION = 1, OBJECT, REGION, ATTRIBUTE };
enum { IN_OTHER_FILE = 0x01 };

void h5q_tag_variables(const h5q_type *type, uint8_t *elements, size_t count, unsigned tag) {
    if (!type->indirect) return;
    for (uint8_t *element = elements; count--; element += type->size) {
        if (type->type_class == H5Q_SEQUENCE || type->is_variable)
            h5q_store_le(element + type->size - 2, 2, tag);
        if (type->type_class == H5Q_ARRAY)
            h5q_tag_variables(type->base, element, type->size / type->base->size, tag);
        for (size_t i = 0; i < type->member_count; i++)
            h5q_tag_variables(type->members[i].type, element + type->members[i].offset, 1, tag);
    }
}

static void decode_heap_id(h5q_cursor *c, h5q_heap_id *id) {
    id->collection = h5q_address(c);
    id->index = h5q_u32(c);
    if (id->collection == H5Q_NO_ADDRESS) id->collection = 0;
}

static uint64_t decode_token(h5q_cursor *c) {
    return h5q_uint(c, h5q_u8(c));
}

bool h5q_decode_reference_head(h5q_cursor *element, h5q_reference_form form, h5q_reference_head *head) {
    *head = (h5q_reference_head){.kind = form == H5Q_OLD_REGION_REF ? OLD_REGION : OBJECT};
    if (form == H5Q_OLD_OBJECT_REF) head->address = h5q_address(element);
    if (form == H5Q_OLD_REGION_REF) decode_heap_id(element, &head->rest);
    if (form != H5Q_ANY_REF) return h5q_ok(element->err);
    head->kind = h5q_u8(element);
    head->in_other_file = h5q_u8(element) & IN_OTHER_FILE;
    if (head->kind == OBJECT && !head->in_other_file) {
        head->address = decode_token(element);
    } else {
        h5q_skip(element, 4); /* the size of the rest */
        decode_heap_id(element, &head->rest);
    }
    return h5q_need(element, !head->rest.collection || (head->kind >= OBJECT && head->kind <= ATTRIBUTE),
                    "unknown kind");
}

static const char *decode_name(h5q_cursor *c, h5q_arena *arena) {
    size_t size = h5q_u16(c);
    const uint8_t *name = h5q_take(c, size);
    return name ? h5q_arena_copy(arena, name, size, c->err) : NULL;
}

bool h5q_decode_reference_rest(h5q_cursor *rest, const h5q_reference_head *head, h5q_arena *arena,
                               h5q_reference *reference) {
    reference->address = head->kind == OLD_REGION ? h5q_address(rest) : decode_token(rest);
    if (head->in_other_file) reference->file = decode_name(rest, arena);
    if (head->kind == ATTRIBUTE) reference->attribute = decode_name(rest, arena);
    if (head->kind == REGION) h5q_skip(rest, 8); /* the size and rank of the selection */
    if (head->kind == REGION || head->kind == OLD_REGION) {
        h5q_region *region = h5q_arena_alloc(arena, sizeof *region, rest->err);
        if (region) h5q_decode_region(rest, arena, region);
        reference->region = region;
    }
    return h5q_ok(rest->err);
}
