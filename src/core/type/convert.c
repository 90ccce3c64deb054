#include "core/type/convert.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/format/indirect.h"
#include "core/type/compiled.h"
#include "core/type/number.h"

#include <stdlib.h>
#include <string.h>

static bool same_number(const h5q_type *a, const h5q_type *b) {
    if (a->is_native && b->is_native) return a->native == b->native;
    return a->order == b->order && a->is_signed == b->is_signed && a->precision == b->precision &&
           a->bit_offset == b->bit_offset && a->sign_position == b->sign_position &&
           a->exponent_position == b->exponent_position && a->exponent_bits == b->exponent_bits &&
           a->mantissa_position == b->mantissa_position && a->mantissa_bits == b->mantissa_bits &&
           a->exponent_bias == b->exponent_bias && a->leading_bit == b->leading_bit;
}

static bool same_members(const h5q_type *a, const h5q_type *b) {
    for (size_t i = 0; i < a->member_count; i++) {
        const h5q_member *x = &a->members[i], *y = &b->members[i];
        if (strcmp(x->name, y->name) != 0 || x->offset != y->offset) return false;
        if (x->type ? !h5q_same_type(x->type, y->type) : memcmp(x->value, y->value, a->size) != 0)
            return false;
    }
    return true;
}

static bool same_dims(const h5q_type *a, const h5q_type *b) {
    return a->rank == b->rank && (!a->rank || memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0);
}

bool h5q_same_type(const h5q_type *a, const h5q_type *b) {
    if (a == b) return true;
    if (a->type_class != b->type_class || a->size != b->size || a->is_variable != b->is_variable)
        return false;
    if (a->is_variable) return true;
    return same_number(a, b) && a->padding == b->padding && a->reference_form == b->reference_form &&
           same_dims(a, b) && a->member_count == b->member_count && same_members(a, b) &&
           (!a->base || h5q_same_type(a->base, b->base));
}

/* ---- Planning ---- */

typedef enum { COPY, NUMBER, STRING, VARIABLE, ENUM, ITEMS } step_kind;

/* What becomes of one leaf or array. A compound leaves no step of its own. */
typedef struct {
    step_kind kind;
    size_t from_offset, to_offset;
    size_t size; /* of a COPY, which may span several members */
    const h5q_part *from, *to;
    const void **values;        /* of an ENUM: for each member of `from`, its counterpart's value or NULL */
    h5q_conversion_plan *items; /* of ITEMS, and of a VARIABLE whose values need converting too */
} step;

struct h5q_conversion_plan {
    size_t from_size, to_size;
    h5q_vector steps;
    bool defers;
    h5q_compiled_type *from, *to; /* only the outermost plan has these */
};

static h5q_conversion_plan *plan_parts(const h5q_part *from, const h5q_part *to, h5q_error *err);

static const void **pair_enum_members(const h5q_type *from, const h5q_type *to, h5q_error *err) {
    const void **values = h5q_alloc_zeroed(from->member_count, sizeof *values, err);
    for (size_t i = 0; values && i < from->member_count; i++) {
        for (size_t k = 0; k < to->member_count && !values[i]; k++) {
            const h5q_member *m = &to->members[(i + k) % to->member_count];
            if (strcmp(m->name, from->members[i].name) == 0) values[i] = m->value;
        }
    }
    return values;
}

/* False if there is no conversion. Two compounds that differ are converted member by member. */
static bool choose_kind(const h5q_type *from, const h5q_type *to, step_kind *kind) {
    bool is_same_class = from->type_class == to->type_class;
    if (h5q_same_type(from, to))
        *kind = COPY;
    else if (h5q_is_number(from) && h5q_is_number(to))
        *kind = is_same_class && to->type_class == H5Q_ENUM ? ENUM : NUMBER;
    else if (is_same_class && to->type_class == H5Q_STRING && from->is_variable == to->is_variable)
        *kind = to->is_variable ? VARIABLE : STRING;
    else if (is_same_class && to->type_class == H5Q_SEQUENCE)
        *kind = VARIABLE;
    else if (is_same_class && to->type_class == H5Q_ARRAY && same_dims(from, to))
        *kind = ITEMS;
    else
        return false;
    return true;
}

/* The halves of a complex number pair up with members named "r" and "i". */
static bool has_members(const h5q_type *type) {
    return type->type_class == H5Q_COMPOUND || type->type_class == H5Q_COMPLEX;
}

static bool add_steps(h5q_conversion_plan *plan, step s, h5q_error *err) {
    const h5q_type *from = s.from->type, *to = s.to->type;
    if (!choose_kind(from, to, &s.kind)) {
        if (!has_members(from) || !has_members(to))
            return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "its datatype cannot be converted");
        for (size_t i = 0; i < s.to->child_count; i++) {
            step member = {.to = &s.to->children[i]};
            member.from = h5q_child_named(s.from, member.to->name, i);
            if (!member.from) continue; /* it stays zero */
            member.from_offset = s.from_offset + member.from->offset;
            member.to_offset = s.to_offset + member.to->offset;
            if (!add_steps(plan, member, err)) return false;
        }
        return true;
    }

    s.size = to->size;
    step *last = plan->steps.count ? (step *)plan->steps.items + plan->steps.count - 1 : NULL;
    if (s.kind == COPY && last && last->kind == COPY && last->from_offset + last->size == s.from_offset &&
        last->to_offset + last->size == s.to_offset) {
        last->size += s.size;
        return true;
    }
    step *added = h5q_vector_push(&plan->steps, sizeof s, err);
    if (!added) return false;
    if (s.kind == ENUM) s.values = pair_enum_members(from, to, err);
    bool is_deferred = to->type_class == H5Q_SEQUENCE && !h5q_same_type(from->base, to->base);
    if (s.kind == ITEMS || is_deferred) s.items = plan_parts(s.from->children, s.to->children, err);
    plan->defers |= is_deferred || (s.items && s.items->defers);
    *added = s;
    return h5q_ok(err);
}

static h5q_conversion_plan *plan_parts(const h5q_part *from, const h5q_part *to, h5q_error *err) {
    h5q_conversion_plan *plan = h5q_alloc(sizeof *plan, err);
    if (!plan) return NULL;
    *plan = (h5q_conversion_plan){.from_size = from->type->size, .to_size = to->type->size};
    if (add_steps(plan, (step){.from = from, .to = to}, err)) return plan;
    h5q_free_conversion_plan(plan);
    return NULL;
}

h5q_conversion_plan *h5q_plan_conversion(const h5q_type *from, const h5q_type *to, h5q_error *err) {
    h5q_compiled_type *source = h5q_compile_type(from, err), *target = h5q_compile_type(to, err);
    h5q_conversion_plan *plan = source && target ? plan_parts(source->root, target->root, err) : NULL;
    if (!plan) {
        free(source);
        free(target);
        return NULL;
    }
    plan->from = source;
    plan->to = target;
    return plan;
}

void h5q_free_conversion_plan(h5q_conversion_plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->steps.count; i++) {
        const step *s = (const step *)plan->steps.items + i;
        free((void *)s->values);
        h5q_free_conversion_plan(s->items);
    }
    h5q_vector_free(&plan->steps);
    free(plan->from);
    free(plan->to);
    free(plan);
}

bool h5q_defers_sequences(const h5q_conversion_plan *plan) {
    return plan->defers;
}

const h5q_type *h5q_counterpart(const h5q_type *from, const h5q_type *to, const h5q_type *sequence) {
    if (to->base == sequence->base) return from; /* the caller may hold a copy of the sequence's struct */
    if (!to->indirect || from->type_class != to->type_class) return NULL;
    if (to->base) return from->base ? h5q_counterpart(from->base, to->base, sequence) : NULL;
    for (const h5q_member *m = to->members; m < to->members + to->member_count; m++) {
        for (size_t i = 0; m->type->indirect && i < from->member_count; i++) {
            if (strcmp(from->members[i].name, m->name) != 0) continue;
            const h5q_type *found = h5q_counterpart(from->members[i].type, m->type, sequence);
            if (found) return found;
        }
    }
    return NULL;
}

/* ---- Converting ---- */

static void convert_string(const h5q_type *from, const uint8_t *in, const h5q_type *to, uint8_t *out) {
    size_t length = from->padding == H5Q_SPACE_PADDED ? from->size : strnlen((const char *)in, from->size);
    while (from->padding == H5Q_SPACE_PADDED && length && in[length - 1] == ' ') length--;
    length = h5q_min(length, to->size - (to->padding == H5Q_NULL_TERMINATED));
    memcpy(out, in, length);
    memset(out + length, to->padding == H5Q_SPACE_PADDED ? ' ' : 0, to->size - length);
}

/* A value with no counterpart becomes all ones, as in libhdf5. */
static void convert_enum(const step *s, const uint8_t *in, uint8_t *out) {
    const h5q_member *member = h5q_enum_member(s->from, in);
    const void *value = member ? s->values[member - s->from->type->members] : NULL;
    if (value)
        memcpy(out, value, s->size);
    else
        memset(out, 0xff, s->size);
}

/* Take one step in each of `count` elements. False if a number was out of range. */
static bool run_step(const h5q_conversion_plan *plan, const step *s, const uint8_t *in, uint8_t *out,
                     size_t count) {
    const h5q_type *from = s->from->type, *to = s->to->type;
    in += s->from_offset;
    out += s->to_offset;
    if (s->kind == NUMBER)
        return h5q_convert_spaced_numbers(from, in, plan->from_size, to, out, plan->to_size, count);
    if (s->kind == COPY) {
        h5q_copy_spaced(in, plan->from_size, out, plan->to_size, s->size, count);
        return true;
    }
    bool all_fit = true;
    for (; count--; in += plan->from_size, out += plan->to_size) {
        if (s->kind == STRING) convert_string(from, in, to, out);
        if (s->kind == ENUM) convert_enum(s, in, out);
        if (s->kind == ITEMS) all_fit &= h5q_run_conversion(s->items, in, out, s->to->repeats);
        /* The value stays in its heap; only the width of its address differs between the two files. */
        if (s->kind == VARIABLE) h5q_encode_variable(to, h5q_decode_variable(from, in), out);
    }
    return all_fit;
}

bool h5q_run_conversion(const h5q_conversion_plan *plan, const uint8_t *in, uint8_t *out, size_t count) {
    const step *steps = plan->steps.items;
    if (plan->steps.count == 1 && steps->size == plan->to_size) return run_step(plan, steps, in, out, count);

    /* Each step passes over a block of elements that stays in the core's cache. */
    enum { BLOCK_BYTES = 32 << 10, FEWEST_ELEMENTS = 64 };
    size_t block = h5q_max(BLOCK_BYTES / (plan->from_size + plan->to_size), FEWEST_ELEMENTS);
    bool all_fit = true;
    for (size_t done = 0; done < count; done += block) {
        size_t part = h5q_min(block, count - done);
        memset(out + done * plan->to_size, 0, part * plan->to_size);
        for (size_t i = 0; i < plan->steps.count; i++)
            all_fit &=
                run_step(plan, &steps[i], in + done * plan->from_size, out + done * plan->to_size, part);
    }
    return all_fit;
}

void h5q_set_range_error(h5q_error *err) {
    h5q_set_error(err, H5Q_RANGE, H5Q_NO_ADDRESS, "a value does not fit the requested type");
}
