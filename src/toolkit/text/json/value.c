#include "toolkit/text/json/value.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/model/vlen_walk.h"
#include "core/type/unpadded.h"
#include "toolkit/text/element.h"
#include "toolkit/text/json/string.h"
#include "toolkit/text/number/integer.h"
#include "toolkit/text/number/wide_integer.h"
#include "toolkit/text/reference_text.h"

#include <math.h>
#include <stdlib.h>

typedef bool print_fn(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element);

/* ---- Numbers ---- */

/* The element as its native C type, in place or else in `spare`. */
static inline const void *as_native(const h5q_type *type, const uint8_t *element, long double *spare) {
    if (type->is_native) return element;
    h5q_convert(type, element, type->size, 1, type->native, spare, NULL);
    return spare;
}

#define PRINT_INTEGER(name, c_type, put)                                                                     \
    static bool name(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {               \
        long double spare;                                                                                   \
        c_type value;                                                                                        \
        memcpy(&value, as_native(plan->type, element, &spare), sizeof value);                                \
        if (h5q_text_make_room(p->out, INTEGER_ROOM))                                                        \
            h5q_text_commit(p->out, put(h5q_text_end(p->out), value));                                       \
        return true;                                                                                         \
    }

PRINT_INTEGER(print_int8, int8_t, put_signed)
PRINT_INTEGER(print_int16, int16_t, put_signed)
PRINT_INTEGER(print_int32, int32_t, put_signed)
PRINT_INTEGER(print_int64, int64_t, put_signed)
PRINT_INTEGER(print_uint8, uint8_t, put_unsigned)
PRINT_INTEGER(print_uint16, uint16_t, put_unsigned)
PRINT_INTEGER(print_uint32, uint32_t, put_unsigned)
PRINT_INTEGER(print_uint64, uint64_t, put_unsigned)

static bool print_wide_integer(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    h5q_append_wide_integer(p->out, plan->type, element);
    return true;
}

static inline bool print_real(h5q_json_printer *p, const h5q_json_plan *plan, double value) {
    if (!h5q_text_make_room(p->out, SHORTEST_ROOM)) return true;
    char *at = h5q_text_end(p->out);
    h5q_text_commit(p->out, plan->is_bare ? h5q_put_shortest_as(at, value, plan->format)
                                          : h5q_put_json_float(at, value, plan->format));
    return true;
}

static bool print_float32(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    long double spare;
    float value;
    memcpy(&value, as_native(plan->type, element, &spare), sizeof value);
    return print_real(p, plan, value);
}

static bool print_float64(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    long double spare;
    double value;
    memcpy(&value, as_native(plan->type, element, &spare), sizeof value);
    return print_real(p, plan, value);
}

static bool print_long_double(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    long double value;
    if (h5q_convert(plan->type, element, plan->type->size, 1, H5Q_LONG_DOUBLE, &value, &p->error))
        return false;
    if (!isfinite(value) || (fabsl(value) < 0x1p53L && value == truncl(value)))
        return print_real(p, plan, (double)value);
    if (h5q_text_make_room(p->out, SHORTEST_ROOM))
        h5q_text_commit(p->out, h5q_put_shortest_long(h5q_text_end(p->out), value));
    return true;
}

bool h5q_is_number_plan(const h5q_json_plan *plan) {
    return plan->type->type_class == H5Q_INTEGER || plan->print == print_float32 ||
           plan->print == print_float64;
}

void h5q_append_numbers(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *values, size_t count,
                        char separator) {
    if (plan->print != print_float64 || !plan->type->is_native) {
        for (size_t size = plan->type->size; count--; values += size) {
            h5q_append_json_value(p, plan, values);
            h5q_text_char(p->out, separator);
        }
        return;
    }
    put_float_fn *put = plan->is_bare ? h5q_put_shortest_as : h5q_put_json_float;
    for (size_t done = 0; done < count; done += DOUBLES_AT_ONCE) {
        if (!h5q_text_make_room(p->out, (size_t)DOUBLES_AT_ONCE * SHORTEST_ROOM)) return;
        h5q_text_commit(p->out, h5q_put_doubles(h5q_text_end(p->out), values + done * sizeof(double),
                                                h5q_min(count - done, DOUBLES_AT_ONCE), separator, put,
                                                plan->format));
    }
}

/* ---- Text ---- */

static bool print_text(h5q_json_printer *p, const h5q_json_plan *plan, const void *bytes, size_t size) {
    if (plan->is_bare)
        h5q_text_append(p->out, bytes, size);
    else
        h5q_append_json_bytes(p->out, bytes, size);
    return true;
}

/* NULL if memory runs out, which fails the text. */
static h5q_heap *heap_of(h5q_json_printer *p) {
    if (!p->heap && !(p->heap = h5q_open_heap(h5q_describe(p->array)->file, &p->error)))
        h5q_text_fail(p->out);
    return p->heap;
}

static bool print_string(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    const void *bytes = element;
    size_t size = plan->type->size;
    if (plan->type->is_variable &&
        (!heap_of(p) || h5q_fetch(p->heap, p->array, plan->type, element, &bytes, &size, &p->error)))
        return false;
    return print_text(p, plan, bytes, h5q_unpadded_length(plan->type, bytes, size));
}

static bool print_opaque(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    static const char digits[] = "0123456789abcdef";
    h5q_text_add(p->out, plan->is_bare ? "0x" : "\"0x");
    for (size_t i = 0; i < plan->type->size; i++)
        h5q_text_append(p->out, (char[]){digits[element[i] >> 4], digits[element[i] & 15]}, 2);
    if (!plan->is_bare) h5q_text_char(p->out, '"');
    return true;
}

static bool print_reference(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    if (!heap_of(p)) return false;
    const h5q_reference *reference = h5q_fetch_reference(p->heap, p->array, plan->type, element, &p->error);
    if (!reference) return false;
    if (reference->address == H5Q_NO_ADDRESS) {
        h5q_text_add(p->out, plan->is_bare ? "" : "null");
        return true;
    }
    h5q_textbuf target = {0};
    bool is_named = h5q_append_target_text(&target, p->array, reference, &p->error);
    if (is_named) print_text(p, plan, target.data, target.size);
    p->out->has_failed |= target.has_failed;
    h5q_text_free(&target);
    return is_named;
}

static print_fn *number_printer(const h5q_type *type);

static bool print_enum(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    const h5q_member *member = h5q_enum_member(plan->part, element);
    if (!member) return number_printer(plan->type)(p, plan, element);
    const h5q_textbuf *spelling = &plan->spellings[member - plan->type->members];
    h5q_text_append(p->out, spelling->data, spelling->size);
    return true;
}

/* ---- Containers ---- */

/* A complex number is the same object as the compound that h5py stores one in. */
static bool print_members(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    h5q_text_char(p->out, '{');
    for (size_t i = 0; i < plan->part->child_count; i++) {
        const h5q_json_plan *member = &plan->children[i];
        h5q_text_append(p->out, member->key.data, member->key.size);
        if (!h5q_append_json_value(p, member, element + member->part->offset)) return false;
    }
    h5q_text_char(p->out, '}');
    return true;
}

bool h5q_append_json_lists(h5q_json_printer *p, const h5q_json_plan *base, const uint8_t *values, size_t size,
                           const uint64_t *dims, unsigned rank) {
    if (!rank) return h5q_append_json_value(p, base, values);
    h5q_text_char(p->out, '[');
    for (size_t i = 0, step = *dims ? size / *dims : 0; i < *dims; i++) {
        if (i) h5q_text_char(p->out, ',');
        if (!h5q_append_json_lists(p, base, values + i * step, step, dims + 1, rank - 1)) return false;
    }
    h5q_text_char(p->out, ']');
    return true;
}

static bool print_array(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    return h5q_append_json_lists(p, plan->children, element, plan->type->size, plan->type->dims,
                                 plan->type->rank);
}

static bool print_sequence(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    h5q_items items;
    if (!heap_of(p) || !h5q_fetch_items(p->heap, p->array, plan->type, element, &items, &p->error))
        return false;
    bool is_whole = h5q_append_json_lists(p, plan->children, items.values,
                                          items.count * plan->type->base->size, &(uint64_t){items.count}, 1);
    h5q_release_items(&items);
    return is_whole;
}

/* ---- Plans ---- */

static print_fn *number_printer(const h5q_type *type) {
    static print_fn *const by_native[] = {
        [H5Q_RAW] = print_opaque,      [H5Q_INT8] = print_int8,       [H5Q_INT16] = print_int16,
        [H5Q_INT32] = print_int32,     [H5Q_INT64] = print_int64,     [H5Q_UINT8] = print_uint8,
        [H5Q_UINT16] = print_uint16,   [H5Q_UINT32] = print_uint32,   [H5Q_UINT64] = print_uint64,
        [H5Q_FLOAT32] = print_float32, [H5Q_FLOAT64] = print_float64, [H5Q_LONG_DOUBLE] = print_long_double};
    if (type->type_class == H5Q_FLOAT || type->precision <= 64) return by_native[type->native];
    return type->precision <= WIDEST_INTEGER ? print_wide_integer : print_opaque;
}

static print_fn *printer_for(const h5q_type *type) {
    static print_fn *const by_class[] = {
        [H5Q_STRING] = print_string, [H5Q_OPAQUE] = print_opaque,       [H5Q_COMPOUND] = print_members,
        [H5Q_ENUM] = print_enum,     [H5Q_REFERENCE] = print_reference, [H5Q_SEQUENCE] = print_sequence,
        [H5Q_ARRAY] = print_array,   [H5Q_COMPLEX] = print_members};
    return by_class[type->type_class] ? by_class[type->type_class] : number_printer(type);
}

static bool print_within_limit(h5q_json_printer *p, const h5q_json_plan *plan, const uint8_t *element) {
    return heap_of(p) && h5q_check_element_size(p->heap, p->array, plan->part, element, &p->error) &&
           printer_for(plan->type)(p, plan, element);
}

static h5q_textbuf *spell_enum_members(const h5q_type *type, bool is_bare, h5q_error *err) {
    h5q_textbuf *spellings = h5q_alloc_zeroed(type->member_count, sizeof *spellings, err);
    for (size_t i = 0; spellings && i < type->member_count; i++) {
        const h5q_member *member = &type->members[i];
        if (is_bare)
            h5q_text_add(&spellings[i], member->name);
        else if (h5q_is_boolean(type))
            h5q_text_add(&spellings[i], *(const uint8_t *)member->value ? "true" : "false");
        else
            h5q_append_json_string(&spellings[i], member->name);
        h5q_text_is_whole(&spellings[i], err);
    }
    return spellings;
}

static h5q_json_plan *no_plan(void) {
    if (h5q_on_text_failure) h5q_on_text_failure();
    return NULL;
}

static h5q_json_plan *new_plan(const h5q_type *type, bool is_bare) {
    h5q_error error;
    h5q_compiled_type *compiled = h5q_compile_type(type, h5q_clear(&error));
    h5q_json_plan *plans = compiled ? h5q_alloc_zeroed(compiled->part_count, sizeof *plans, &error) : NULL;
    if (!plans) {
        free(compiled);
        return no_plan();
    }
    for (size_t i = 0; i < compiled->part_count; i++) {
        const h5q_part *part = compiled->root + i;
        h5q_json_plan *plan = &plans[i];
        *plan = (h5q_json_plan){.print = printer_for(part->type),
                                .type = part->type,
                                .part = part,
                                .is_bare = is_bare && !part->parent,
                                .children = part->child_count ? &plans[part->children->index] : NULL};
        if (part->type->type_class == H5Q_FLOAT) plan->format = h5q_float_format_of(part->type);
        plan->format.keeps_point = true;
        if (part->type->type_class == H5Q_ENUM)
            plan->spellings = spell_enum_members(part->type, plan->is_bare, &error);
        if (!part->parent || !part->name) continue;
        if (part != part->parent->children) h5q_text_char(&plan->key, ',');
        h5q_append_json_string(&plan->key, part->name);
        h5q_text_char(&plan->key, ':');
        h5q_text_is_whole(&plan->key, &error);
    }
    plans->compiled = compiled;
    if (compiled->root->can_multiply) plans->print = print_within_limit;
    if (h5q_ok(&error)) return plans;
    h5q_free_json_plan(plans);
    return no_plan();
}

h5q_json_plan *h5q_compile_json(const h5q_type *type) {
    return new_plan(type, false);
}

h5q_json_plan *h5q_compile_bare(const h5q_type *type) {
    return new_plan(type, true);
}

void h5q_free_json_plan(h5q_json_plan *plans) {
    if (!plans) return;
    for (h5q_json_plan *plan = plans; plan < plans + plans->compiled->part_count; plan++) {
        for (size_t i = 0; plan->spellings && i < plan->type->member_count; i++)
            h5q_text_free(&plan->spellings[i]);
        free(plan->spellings);
        h5q_text_free(&plan->key);
    }
    free(plans->compiled);
    free(plans);
}
