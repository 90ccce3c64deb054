#include "core/model/records.h"

#include "core/model/object.h"
#include "core/model/strings.h"
#include "core/read/read.h"
#include "core/type/number.h"

#include <stdlib.h>

/* The fields take turns on a block of elements that stays in the core's cache. */
enum { BLOCK_BYTES = 64 << 10, FEWEST_IN_BLOCK = 16 };

/* A field, matched to its member. */
typedef struct {
    h5q_native as;
    const h5q_type *type; /* of one stored item */
    size_t items;         /* more than 1 for a member that is an array */
    size_t from_offset, to_offset;
    size_t to_size; /* of one item */
} field_plan;

typedef struct {
    const h5q_object *array;
    const h5q_destination *destination;
    field_plan *fields;
    size_t field_count;
    bool clamped; /* a number was out of range */
} record_reader;

/* The member with this name, or else the one that its dots lead to. NULL if there is none. */
static const h5q_part *find_member(const h5q_part *compound, const char *name, size_t likely) {
    const h5q_part *found = h5q_child_named(compound, name, likely);
    for (size_t i = 0; !found && i < compound->child_count; i++) {
        const h5q_part *child = &compound->children[i];
        size_t length = child->name ? strlen(child->name) : 0;
        if (length && strncmp(name, child->name, length) == 0 && name[length] == '.')
            found = find_member(child, name + length + 1, 0);
    }
    return found;
}

static bool plan_field(const h5q_part *member, const h5q_field *field, const h5q_destination *destination,
                       field_plan *plan, h5q_error *err) {
    *plan = (field_plan){.as = field->as, .type = member->type, .to_offset = field->offset};
    for (const h5q_part *part = member; part; part = part->parent) plan->from_offset += part->offset;
    while (field->name && field->as != H5Q_RAW && plan->type->type_class == H5Q_ARRAY)
        plan->type = plan->type->base;
    plan->items = member->type->size / plan->type->size;

    const h5q_type *number = h5q_native_type(field->as);
    const char *problem = NULL;
    if (field->as == H5Q_RAW) {
        plan->to_size = plan->type->size;
    } else if (field->as == H5Q_TEXT) {
        plan->to_size = sizeof(h5q_text);
        if (!destination->heap) problem = "H5Q_TEXT needs a heap in the destination";
        if (plan->type->type_class != H5Q_STRING) problem = "only strings can be read as H5Q_TEXT";
    } else if (number) {
        plan->to_size = number->size;
        if (!h5q_is_number(plan->type)) problem = "only numbers can be converted";
    } else {
        problem = "the target is no h5q_native";
    }
    if (!problem &&
        h5q_add(field->offset, h5q_mul(plan->items, plan->to_size)) > h5q_record_size(destination))
        problem = "it does not fit in the record";
    if (!problem) return true;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "%s", problem);
    if (field->name) h5q_explain(err, "member \"%s\"", field->name);
    return false;
}

static bool plan_fields(record_reader *r, const h5q_part *root, h5q_error *err) {
    const h5q_destination *destination = r->destination;
    if (!destination->fields)
        return plan_field(root, &(h5q_field){.as = destination->as}, destination, r->fields, err);
    for (size_t i = 0; i < r->field_count; i++) {
        const h5q_field *field = &destination->fields[i];
        if (!field->name) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "a field has no name");
        const h5q_part *member = find_member(root, field->name, i);
        if (!member)
            return h5q_fail(err, H5Q_NOT_FOUND, H5Q_NO_ADDRESS, "the datatype has no member \"%s\"",
                            field->name);
        if (!plan_field(member, field, destination, &r->fields[i], err)) return false;
    }
    return true;
}

static bool unpack_field(record_reader *r, const field_plan *field, const uint8_t *elements, uint8_t *records,
                         size_t count, h5q_error *err) {
    size_t stride = r->array->info.type->size, record_size = h5q_record_size(r->destination);
    for (size_t item = 0; item < field->items; item++) {
        const uint8_t *in = elements + field->from_offset + item * field->type->size;
        uint8_t *out = records + field->to_offset + item * field->to_size;
        if (field->as == H5Q_RAW) {
            h5q_copy_spaced(in, stride, out, record_size, field->to_size, count);
        } else if (field->as == H5Q_TEXT) {
            h5q_strided strings = {in, stride, count};
            if (!h5q_add_strings(r->destination->heap, r->array, field->type, strings, out, record_size, err))
                return false;
        } else {
            const h5q_type *number = h5q_native_type(field->as);
            r->clamped |=
                !h5q_convert_spaced_numbers(field->type, in, stride, number, out, record_size, count);
        }
    }
    return true;
}

static bool is_fetched(const field_plan *field) {
    return field->as == H5Q_TEXT && field->type->is_variable;
}

static bool unpack_records(void *context, const uint8_t *elements, uint64_t first, size_t count,
                           h5q_error *err) {
    record_reader *r = context;
    const field_plan *end = r->fields + r->field_count;
    size_t stride = r->array->info.type->size, record_size = h5q_record_size(r->destination);
    uint8_t *records = (uint8_t *)r->destination->buffer + first * record_size;

    size_t block = h5q_max(BLOCK_BYTES / (stride + record_size), FEWEST_IN_BLOCK);
    for (size_t done = 0; done < count; done += block) {
        size_t part = h5q_min(block, count - done);
        for (const field_plan *field = r->fields; field < end; field++)
            if (!is_fetched(field) &&
                !unpack_field(r, field, elements + done * stride, records + done * record_size, part, err))
                return false;
    }
    /* Variable strings are fetched in one go, so that each heap collection is loaded once. */
    for (const field_plan *field = r->fields; field < end; field++)
        if (is_fetched(field) && !unpack_field(r, field, elements, records, count, err)) return false;
    return true;
}

bool h5q_read_records(const h5q_object *array, const h5q_checked_selection *selection,
                      const h5q_destination *destination, h5q_error *err) {
    record_reader r = {.array = array,
                       .destination = destination,
                       .field_count = destination->fields ? destination->field_count : 1};
    r.fields = h5q_alloc_zeroed(r.field_count, sizeof *r.fields, err);
    h5q_compiled_type *compiled = r.fields ? h5q_compile_type(array->info.type, err) : NULL;
    if (compiled && plan_fields(&r, compiled->root, err)) {
        if (destination->heap) h5q_forget_strings(destination->heap);
        h5q_unpacker unpacker = {unpack_records, &r};
        if (h5q_read_unpacked(&array->array, selection, &unpacker, destination, err) && r.clamped)
            h5q_set_range_error(err);
    }
    free(compiled);
    free(r.fields);
    return h5q_ok(err);
}
