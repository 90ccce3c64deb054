#include "cli/diff/pairing.h"

#include "cli/diff/numbers.h"
#include "cli/report/type_summary.h"
#include "text/element.h"
#include "text/json/string.h"

#include <stdlib.h>

typedef struct {
    const type_observer *observer;
    text member;
} planner;

static void note(planner *pl, text summaries[2]) {
    const char *strings[2];
    for (int side = 0; side < 2; side++)
        strings[side] = summaries[side].size ? text_string(&summaries[side]) : NULL;
    pl->observer->note(pl->observer->context, text_string(&pl->member), strings);
}

/* Either may be NULL. */
static void note_types(planner *pl, const h5q_type *a, const h5q_type *b) {
    const h5q_type *types[2] = {a, b};
    text summaries[2] = {{0}};
    for (int side = 0; side < 2; side++) {
        if (types[side]) append_brief_type(&summaries[side], types[side]);
        if (!types[side] || !types[side]->tag || !*types[side]->tag) continue;
        text_char(&summaries[side], ' ');
        append_json_string(&summaries[side], types[side]->tag);
    }
    note(pl, summaries);
    for (int side = 0; side < 2; side++) text_free(&summaries[side]);
}

/* Members mostly come in the same order on both sides, so the search starts at `likely`. */
static const h5q_member *find_member(const h5q_type *type, const char *name, size_t likely) {
    for (size_t i = 0; i < type->member_count; i++) {
        const h5q_member *m = &type->members[(likely + i) % type->member_count];
        if (strcmp(m->name, name) == 0) return m;
    }
    return NULL;
}

static bool same_dims(const h5q_type *a, const h5q_type *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

static method choose_method(const h5q_type *a, const h5q_type *b) {
    if (is_quantity(a) && is_quantity(b)) return AS_NUMBERS;
    if (a->type_class != b->type_class) return is_number(a) && is_number(b) ? AS_BITS : NOT_COMPARABLE;
    switch (a->type_class) {
    case H5Q_ENUM: return AS_NAMES;
    case H5Q_STRING: return AS_STRINGS;
    case H5Q_OPAQUE: return a->size == b->size ? AS_BYTES : NOT_COMPARABLE;
    case H5Q_REFERENCE: return AS_TARGETS;
    case H5Q_COMPOUND:
    case H5Q_COMPLEX: return BY_MEMBER;
    case H5Q_ARRAY: return same_dims(a, b) ? BY_ITEM : NOT_COMPARABLE;
    case H5Q_SEQUENCE: return BY_FETCHED_ITEM;
    default: return AS_BITS;
    }
}

/* Whether they hold the same set of values, however those are laid out. */
static bool same_range(const h5q_type *a, const h5q_type *b) {
    if (a->type_class != b->type_class) return false;
    if (a->type_class != H5Q_FLOAT) return a->precision == b->precision && a->is_signed == b->is_signed;
    return a->exponent_bits == b->exponent_bits && a->mantissa_bits == b->mantissa_bits;
}

static bool same_encoding(const h5q_type *a, const h5q_type *b) {
    return a->order == b->order && same_bit_fields(a, b);
}

/* Describe an enum by the names that `other` lacks. True if there are any. */
static bool append_extra_names(text *t, const h5q_type *own, const h5q_type *other) {
    enum { LISTED = 3 };
    size_t extra = 0;
    append_brief_type(t, own);
    for (size_t i = 0; i < own->member_count; i++) {
        if (find_member(other, own->members[i].name, i) || ++extra > LISTED) continue;
        text_add(t, extra == 1 ? " with " : ", ");
        append_json_string(t, own->members[i].name);
    }
    if (extra > LISTED) text_printf(t, " and %zu more", extra - LISTED);
    return extra;
}

static void compare_names(planner *pl, const pairing *p) {
    text summaries[2] = {{0}};
    bool differ = false;
    for (int side = 0; side < 2; side++)
        differ |= append_extra_names(&summaries[side], p->types[side], p->types[!side]);
    if (differ) note(pl, summaries);
    for (int side = 0; side < 2; side++) text_free(&summaries[side]);
}

static bool same_numbering(const h5q_type *a, const h5q_type *b) {
    if (!same_encoding(a, b) || a->member_count != b->member_count) return false;
    for (size_t i = 0; i < a->member_count; i++) {
        const h5q_member *twin = find_member(b, a->members[i].name, i);
        if (!twin || memcmp(a->members[i].value, twin->value, a->size) != 0) return false;
    }
    return true;
}

static pairing pair(planner *pl, const h5q_type *a, const h5q_type *b);

/* Either may be NULL. */
static void pair_members(planner *pl, pairing *whole, const h5q_member *a, const h5q_member *b) {
    size_t outer = pl->member.size;
    if (outer) text_char(&pl->member, '.');
    text_add(&pl->member, (a ? a : b)->name);
    if (a && b) {
        pairing *part = &whole->parts[whole->part_count++];
        *part = pair(pl, a->type, b->type);
        part->name = a->name;
        part->offsets[0] = a->offset;
        part->offsets[1] = b->offset;
        whole->trusts_bytes &= part->trusts_bytes && a->offset == b->offset;
    } else {
        note_types(pl, a ? a->type : NULL, b ? b->type : NULL);
    }
    pl->member.size = outer;
}

static void pair_compounds(planner *pl, pairing *p) {
    const h5q_type *a = p->types[0], *b = p->types[1];
    p->parts = must_allocate(a->member_count, sizeof *p->parts);
    p->trusts_bytes = a->size == b->size;
    for (size_t i = 0; i < a->member_count; i++)
        pair_members(pl, p, &a->members[i], find_member(b, a->members[i].name, i));
    for (size_t i = 0; i < b->member_count; i++)
        if (!find_member(a, b->members[i].name, i)) pair_members(pl, p, NULL, &b->members[i]);
}

static void pair_bases(planner *pl, pairing *p) {
    const h5q_type *a = p->types[0], *b = p->types[1];
    p->parts = must_allocate(2, sizeof *p->parts);
    p->parts[p->part_count++] = pair(pl, a->base, b->base);
    p->trusts_bytes = p->method != BY_FETCHED_ITEM && p->parts->trusts_bytes && a->size == b->size;
    if (a->type_class != H5Q_COMPLEX) return;
    pairing *real = p->parts, *imaginary = &p->parts[p->part_count++];
    *imaginary = *real;
    real->name = "real";
    imaginary->name = "imag";
    imaginary->offsets[0] = a->base->size;
    imaginary->offsets[1] = b->base->size;
}

static pairing pair(planner *pl, const h5q_type *a, const h5q_type *b) {
    pairing p = {.method = choose_method(a, b), .types = {a, b}};
    switch (p.method) {
    case NOT_COMPARABLE: note_types(pl, a, b); break;
    case AS_NUMBERS:
    case AS_BITS:
        if (!same_range(a, b) && !pl->observer->ignores_number_types) note_types(pl, a, b);
        p.trusts_bytes = same_encoding(a, b);
        break;
    case AS_NAMES:
        compare_names(pl, &p);
        p.trusts_bytes = same_numbering(a, b);
        break;
    case AS_STRINGS:
        p.trusts_bytes = !a->is_variable && !b->is_variable && a->size == b->size && a->padding == b->padding;
        break;
    case AS_BYTES:
        if (strcmp(a->tag, b->tag) != 0) note_types(pl, a, b);
        p.trusts_bytes = true;
        break;
    case AS_TARGETS: break;
    default: (a->base ? pair_bases : pair_compounds)(pl, &p);
    }
    return p;
}

pairing pair_types(const h5q_type *a, const h5q_type *b, const type_observer *observer) {
    planner pl = {.observer = observer};
    pairing p = pair(&pl, a, b);
    text_free(&pl.member);
    return p;
}

void free_pairing(pairing *p) {
    for (size_t i = 0; i < p->part_count; i++) free_pairing(&p->parts[i]);
    free(p->parts);
}
