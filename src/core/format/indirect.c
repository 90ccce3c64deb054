/* O is the size of offsets. A heap ID is the address of a collection (O) and an object's index (4). An
 * element of all zeros is null, in each of these.
 *
 *     variable-length value   4 count of base elements; heap ID
 *     old object reference    O address of the object header
 *     old region reference    heap ID of: O address of the dataset; selection
 *     reference               1 kind; 1 flags; then, for an object in the same file, a token;
 *                             for any other, 4 size of the rest; heap ID of the rest
 *
 * The rest of a reference, which may end in unused bytes:
 *
 *     token                   1 size; the address of the object header
 *     in another file         2 length; the file's name, with no terminator
 *     of a region             4 size of the selection; 4 rank; selection
 *     of an attribute         2 length; its name, with no terminator */
#include "core/format/indirect.h"

#include "core/format/region.h"

void h5q_encode_variable(const h5q_type *type, h5q_variable variable, uint8_t *element) {
    unsigned width = h5q_variable_address_size(type);
    h5q_store_le(element, H5Q_VARIABLE_COUNT_SIZE, variable.count);
    element += H5Q_VARIABLE_COUNT_SIZE;
    h5q_store_le(element, width, h5q_min(variable.id.collection, h5q_low_bits(8 * width)));
    h5q_store_le(element + width, H5Q_HEAP_INDEX_SIZE, variable.id.index);
}

bool h5q_has_room_for_tags(const h5q_type *type) {
    if (type->type_class == H5Q_REFERENCE) return type->size >= sizeof(uint64_t);
    for (size_t i = 0; type->indirect && i < type->member_count; i++)
        if (!h5q_has_room_for_tags(type->members[i].type)) return false;
    return !type->base || h5q_has_room_for_tags(type->base);
}

void h5q_tag_elements(const h5q_type *type, uint8_t *elements, size_t count, unsigned tag) {
    if (!type->indirect) return;
    for (uint8_t *element = elements; count--; element += type->size) {
        if (type->type_class == H5Q_SEQUENCE || type->type_class == H5Q_REFERENCE || type->is_variable)
            h5q_store_le(element + type->size - H5Q_TAG_SIZE, H5Q_TAG_SIZE, tag);
        if (type->type_class == H5Q_ARRAY)
            h5q_tag_elements(type->base, element, type->size / type->base->size, tag);
        for (size_t i = 0; i < type->member_count; i++)
            h5q_tag_elements(type->members[i].type, element + type->members[i].offset, 1, tag);
    }
}

static void decode_heap_id(h5q_cursor *c, h5q_heap_id *id) {
    id->collection = h5q_address(c);
    id->index = h5q_u32(c);
    if (id->collection == H5Q_NO_ADDRESS)
        id->collection = 0;
    else
        h5q_need(c, id->collection || !id->index, "it has a heap index but no collection");
}

/* A token has the size of offsets of the target's file, which is only known if that is this one. */
static uint64_t decode_token(h5q_cursor *c, bool in_other_file) {
    unsigned size = h5q_u8(c);
    h5q_need(c, in_other_file ? size > 0 : size == c->offset_size, "its token is not the size of an address");
    return h5q_uint(c, size);
}

bool h5q_decode_reference_head(h5q_cursor *element, h5q_reference_form form, h5q_reference_head *head) {
    if (form == H5Q_OLD_OBJECT_REF) {
        /* libhdf5 stores only the low 8 bytes of a wider address. */
        unsigned width = (unsigned)h5q_min(element->offset_size, h5q_left(element));
        *head =
            (h5q_reference_head){.kind = H5Q_OBJECT_REFERENCE, .address = h5q_uint_or_none(element, width)};
        return h5q_ok(element->err);
    }
    if (form == H5Q_OLD_REGION_REF) {
        *head = (h5q_reference_head){.kind = H5Q_OLD_REGION_REFERENCE};
        if (h5q_left(element) < element->offset_size + (size_t)H5Q_HEAP_INDEX_SIZE)
            return h5q_need(element, h5q_uint(element, sizeof(uint64_t)) == 0,
                            "its writer left no room for its heap index");
        decode_heap_id(element, &head->rest);
        return h5q_ok(element->err);
    }

    unsigned kind = h5q_u8(element), flags = h5q_u8(element);
    *head = (h5q_reference_head){.kind = (h5q_reference_kind)kind,
                                 .in_other_file = flags & H5Q_REFERENCE_IN_OTHER_FILE};
    if (kind == H5Q_OBJECT_REFERENCE && !head->in_other_file) {
        head->address = decode_token(element, false);
        return h5q_ok(element->err);
    }
    head->rest_size = h5q_u32(element);
    decode_heap_id(element, &head->rest);
    if (kind == H5Q_NULL_REFERENCE && !head->rest.collection)
        return h5q_need(element, !head->rest_size, "it is null but has a size");
    h5q_need(element, kind >= H5Q_OBJECT_REFERENCE && kind <= H5Q_ATTRIBUTE_REFERENCE, "unknown kind");
    return h5q_need(element, head->rest.collection, "it is not null but has no heap ID");
}

static const char *decode_name(h5q_cursor *c, h5q_arena *arena) {
    size_t size = h5q_u16(c);
    const uint8_t *name = h5q_take(c, size);
    if (!name || !h5q_need(c, size && !memchr(name, 0, size), "a name disagrees with its length"))
        return NULL;
    return h5q_arena_copy(arena, name, size, c->err);
}

bool h5q_decode_reference_rest(h5q_cursor *rest, const h5q_reference_head *head, h5q_arena *arena,
                               h5q_reference *reference) {
    bool is_old = head->kind == H5Q_OLD_REGION_REFERENCE;
    h5q_need(rest, is_old || head->rest_size == rest->size,
             "its heap object has another size than it states");
    reference->address = is_old ? h5q_address(rest) : decode_token(rest, head->in_other_file);
    if (head->in_other_file) reference->file = decode_name(rest, arena);
    if (head->kind == H5Q_ATTRIBUTE_REFERENCE) reference->attribute = decode_name(rest, arena);
    if (!is_old && head->kind != H5Q_REGION_REFERENCE) return h5q_ok(rest->err);

    uint32_t size = is_old ? 0 : h5q_u32(rest), rank = is_old ? 0 : h5q_u32(rest);
    size_t start = rest->position;
    h5q_region *region = h5q_arena_alloc(arena, sizeof *region, rest->err);
    if (region) h5q_decode_region(rest, arena, region);
    reference->region = region;
    if (!region || is_old || !h5q_ok(rest->err)) return h5q_ok(rest->err);
    bool has_rank = region->kind != H5Q_REGION_NONE && region->kind != H5Q_REGION_ALL;
    h5q_need(rest, !has_rank || region->rank == rank, "its selection has another rank than it states");
    return h5q_need(rest, rest->position - start <= size, "its selection is larger than it states");
}
