/* A handle is a number from 1 in the first 6 bytes of an element, then 2 bytes of a tag that tells it from
 * an element of some other file. A smaller element holds as much of that as it can. An old object reference,
 * the smallest, numbers an object. Any other numbers the first byte of a record in the writer's `variables`.
 */
#include "core/write/handles.h"

#include "core/write/dataset.h"
#include "core/write/types.h"

#include <stdlib.h>

enum { HANDLE_SIZE = 8, NUMBER_BITS = 48, TAG = 0xb5a7 };

/* It is followed by the given elements, or by the part of a reference that goes into the heap. */
typedef struct {
    uint64_t size;  /* of what follows */
    uint32_t count; /* of the elements; of a reference, its target's number */
    uint16_t kind;  /* an h5q_reference_kind, which is null for variable-length values */
    uint16_t in_other_file;
} record;

/* ---- Making handles ---- */

static bool put_handle(const h5q_type *type, uint64_t number, void *element, h5q_error *err) {
    unsigned width = (unsigned)h5q_min(type->size, HANDLE_SIZE);
    if (number >= h5q_low_bits(width < HANDLE_SIZE ? 8 * width : NUMBER_BITS))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "there are too many objects for so small a reference");
    memset(element, 0, type->size);
    h5q_store_le(element, width, (number + 1) | (uint64_t)TAG << NUMBER_BITS);
    return true;
}

static bool put_record(h5q_writer *writer, const h5q_type *type, const record *r, const void *bytes,
                       void *element, h5q_error *err) {
    uint64_t offset, next;
    return h5q_spool_append(&writer->variables, r, sizeof *r, &offset, err) &&
           h5q_spool_append(&writer->variables, bytes, r->size, &next, err) &&
           put_handle(type, offset, element, err);
}

static size_t item_size(const h5q_type *type) {
    return type->type_class == H5Q_STRING ? 1 : type->base->size;
}

h5q_status h5q_make_variable(h5q_writer *writer, const h5q_type *type, const void *values, size_t count,
                             void *element, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (!h5q_begin_call(writer, err) ||
        !h5q_require(err, h5q_type_is_variable(type) && (type->type_class == H5Q_STRING || type->base),
                     "the type is neither a variable string nor a sequence") ||
        !h5q_check_handle_room(type, err) ||
        !h5q_require(err, count <= UINT32_MAX, "a variable-length value has 2^32 items or more"))
        return err->code;
    if (values)
        put_record(writer, type, &(record){.size = count * item_size(type), .count = (uint32_t)count}, values,
                   element, err);
    else
        memset(element, 0, type->size);
    return h5q_end_call(writer, err);
}

static bool make_reference(h5q_writer *writer, const h5q_type *type, const h5q_reference *reference,
                           void *element, h5q_error *err) {
    h5q_reference_head head;
    h5q_image *rest = &writer->scratch;
    h5q_encode_reference_rest(rest, type->reference_form, reference, &head);
    if (!h5q_ok(err)) return false;
    record r = {.size = rest->size, .kind = (uint16_t)head.kind, .in_other_file = head.in_other_file};
    if (head.in_other_file) return put_record(writer, type, &r, rest->bytes, element, err);

    h5q_pending_object *target = h5q_name_object(writer, reference->address, err);
    if (!target) return false;
    r.count = target->number;
    bool is_made = type->reference_form == H5Q_OLD_OBJECT_REF
                       ? put_handle(type, target->number, element, err)
                       : put_record(writer, type, &r, rest->bytes, element, err);
    target->is_referenced |= is_made;
    return is_made;
}

h5q_status h5q_make_reference(h5q_writer *writer, const h5q_type *type, const h5q_reference *reference,
                              void *element, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (!h5q_begin_call(writer, err) ||
        !h5q_require(err, type->type_class == H5Q_REFERENCE && type->reference_form <= H5Q_ANY_REF,
                     "the type is not a reference") ||
        !h5q_check_handle_room(type, err))
        return err->code;
    if (reference->address == H5Q_NO_ADDRESS)
        memset(element, 0, type->size);
    else
        make_reference(writer, type, reference, element, err);
    return h5q_end_call(writer, err);
}

/* ---- Resolving them ---- */

typedef struct {
    h5q_writer *writer;
    h5q_section *heaps;
    h5q_error *err;
} resolver;

/* The two layouts of one type. */
typedef struct {
    const h5q_type *given, *stored;
} type_pair;

static bool resolve(const resolver *r, type_pair type, const uint8_t *given, size_t count, uint8_t *stored);

static bool expect_ours(const resolver *r, bool holds) {
    return h5q_require(r->err, holds,
                       "a variable-length value or a reference was not made for its type by this writer");
}

/* Read the record that starts at `*offset`, and step over it. */
static bool read_record(const resolver *r, uint64_t *offset, record *found) {
    h5q_spool *variables = &r->writer->variables;
    if (!expect_ours(r, *offset + sizeof *found <= variables->size) ||
        !h5q_spool_read(variables, *offset, found, sizeof *found, r->err))
        return false;
    *offset += sizeof *found;
    return expect_ours(r, found->size <= variables->size - *offset);
}

/* The items' own heap objects come first, so the items cannot be resolved in their place in the heap. */
static bool store_nested_items(const resolver *r, type_pair base, uint64_t offset, const record *found,
                               h5q_heap_id *id) {
    uint64_t size = h5q_mul(found->count, base.stored->size);
    uint8_t *stored = h5q_alloc_zeroed(h5q_add(size, found->size), 1, r->err), *object = NULL;
    if (stored && h5q_spool_read(&r->writer->variables, offset, stored + size, found->size, r->err) &&
        resolve(r, base, stored + size, found->count, stored))
        object = h5q_add_heap_object(r->heaps, size, id);
    if (object) memcpy(object, stored, size);
    free(stored);
    return object;
}

static uint8_t *store_bytes(const resolver *r, uint64_t offset, const record *found, h5q_heap_id *id) {
    uint8_t *object = h5q_add_heap_object(r->heaps, found->size, id);
    return object && h5q_spool_read(&r->writer->variables, offset, object, found->size, r->err) ? object
                                                                                                : NULL;
}

static bool resolve_variable(const resolver *r, type_pair type, uint64_t offset, uint8_t *stored) {
    record found;
    if (!read_record(r, &offset, &found) ||
        !expect_ours(r,
                     found.kind == H5Q_NULL_REFERENCE && found.size == found.count * item_size(type.given)))
        return false;
    h5q_variable variable = {.count = found.count};
    if (type.stored->base->indirect)
        store_nested_items(r, (type_pair){type.given->base, type.stored->base}, offset, &found, &variable.id);
    else
        store_bytes(r, offset, &found, &variable.id);
    h5q_encode_variable(type.stored, variable, stored);
    return h5q_ok(r->err);
}

static bool resolve_reference(const resolver *r, h5q_reference_form form, uint64_t number, uint8_t *stored) {
    record found = {.count = (uint32_t)h5q_min(number, UINT32_MAX), .kind = H5Q_OBJECT_REFERENCE};
    uint64_t offset = number;
    if ((form != H5Q_OLD_OBJECT_REF && !read_record(r, &offset, &found)) ||
        !expect_ours(r, found.kind != H5Q_NULL_REFERENCE && found.count < r->writer->objects.count &&
                            (form == H5Q_OLD_REGION_REF) == (found.kind == H5Q_OLD_REGION_REFERENCE)))
        return false;
    const h5q_pending_object *target = h5q_object_number(r->writer, found.count);
    h5q_reference_head head = {.kind = (h5q_reference_kind)found.kind,
                               .in_other_file = found.in_other_file,
                               .address = target->address,
                               .rest_size = (uint32_t)found.size};
    if (found.size) {
        uint8_t *rest = store_bytes(r, offset, &found, &head.rest);
        if (!rest) return false;
        if (!head.in_other_file)
            h5q_aim_reference_rest(rest, H5Q_NEW_OFFSET_SIZE, head.kind, target->address,
                                   target->dataset ? target->dataset->shape.rank : 0);
    }
    h5q_encode_reference_head(stored, H5Q_NEW_OFFSET_SIZE, form, &head);
    return true;
}

static bool resolve_handle(const resolver *r, type_pair type, const uint8_t *given, uint8_t *stored) {
    unsigned width = (unsigned)h5q_min(type.given->size, HANDLE_SIZE);
    uint64_t handle = h5q_load_le(given, width), number = handle & h5q_low_bits(NUMBER_BITS);
    if (handle == 0) return true;
    if (!expect_ours(r, number > 0 && (width < HANDLE_SIZE || handle >> NUMBER_BITS == TAG))) return false;
    if (h5q_type_is_variable(type.stored)) return resolve_variable(r, type, number - 1, stored);
    return resolve_reference(r, type.stored->reference_form, number - 1, stored);
}

static bool resolve_members(const resolver *r, type_pair type, const uint8_t *given, uint8_t *stored) {
    for (size_t i = 0; i < type.stored->member_count; i++) {
        const h5q_member *from = &type.given->members[i], *to = &type.stored->members[i];
        if (!resolve(r, (type_pair){from->type, to->type}, given + from->offset, 1, stored + to->offset))
            return false;
    }
    return true;
}

/* `stored` is zeroed. */
static bool resolve(const resolver *r, type_pair type, const uint8_t *given, size_t count, uint8_t *stored) {
    if (!type.stored->indirect) return memcpy(stored, given, count * type.stored->size);
    if (type.stored->type_class == H5Q_ARRAY) {
        type_pair base = {type.given->base, type.stored->base};
        return resolve(r, base, given, count * (type.stored->size / base.stored->size), stored);
    }
    bool is_compound = type.stored->type_class == H5Q_COMPOUND;
    for (; count--; given += type.given->size, stored += type.stored->size)
        if (!(is_compound ? resolve_members : resolve_handle)(r, type, given, stored)) return false;
    return true;
}

bool h5q_resolve_elements(h5q_writer *writer, const h5q_declared_type *type, const uint8_t *given,
                          size_t count, uint8_t *stored, h5q_section *heaps) {
    memset(stored, 0, count * type->stored->size);
    resolver r = {writer, heaps, heaps->image.err};
    return resolve(&r, (type_pair){type->given, type->stored}, given, count, stored);
}

bool h5q_resolve_held(h5q_writer *writer, const h5q_declared_type *type, uint64_t offset, size_t count,
                      h5q_image *out, h5q_section *heaps) {
    size_t size = count * type->given->size;
    uint8_t *stored = h5q_extend(out, count * type->stored->size);
    if (!stored) return false;
    if (!type->stored->indirect) return h5q_spool_read(&writer->held, offset, stored, size, out->err);
    writer->scratch.size = 0;
    uint8_t *given = h5q_extend(&writer->scratch, size);
    return given && h5q_spool_read(&writer->held, offset, given, size, out->err) &&
           h5q_resolve_elements(writer, type, given, count, stored, heaps);
}
