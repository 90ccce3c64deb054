#include "toolkit/compare/elements.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/model/vlen_walk.h"
#include "core/select/ordinal.h"
#include "core/type/padding.h"
#include "core/type/unpadded.h"
#include "toolkit/compare/target.h"
#include "toolkit/text/element.h"

#include <assert.h>
#include <inttypes.h>

/* ---- Locating ----
 * The part that differs records its values. On the way back, each compound, array or sequence around it puts
 * its member's name or its item's index in front of `within`. */

static void record(element_comparer *c, int side, const h5q_type *number, const void *bytes, size_t size) {
    if (!c->mismatch) return;
    c->mismatch->numbers[side] = number;
    c->mismatch->values[side].size = 0;
    h5q_text_append(&c->mismatch->values[side], bytes, size);
}

static void record_as_hex(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    for (int side = 0; c->mismatch && side < 2; side++)
        for (size_t i = 0; i < p->types[side]->size; i++)
            h5q_text_printf(&c->mismatch->values[side], i ? "%02x" : "0x%02x", at[side][i]);
}

/* Takes over `step`. */
static void prepend_step(raw_mismatch *p, h5q_textbuf step) {
    h5q_text_join(&step, &p->within);
    h5q_text_free(&p->within);
    p->within = step;
}

static void prepend_member(raw_mismatch *p, const h5q_part *member) {
    const char *name = member->name;
    if (member->parent->type->type_class == H5Q_COMPLEX) name = member->offset ? "imag" : "real";
    h5q_textbuf step = {0};
    h5q_text_printf(&step, ".%s", name);
    prepend_step(p, step);
}

/* `whole` is an array or a sequence. */
static void prepend_item(raw_mismatch *p, const h5q_type *whole, uint64_t ordinal) {
    uint64_t coordinates[H5Q_MAX_RANK] = {ordinal};
    h5q_coordinates_in(whole->dims, whole->rank, ordinal, coordinates);
    h5q_textbuf step = {0};
    for (unsigned d = 0; d < h5q_max(whole->rank, 1); d++)
        h5q_text_printf(&step, "%c%" PRIu64, d ? ',' : '[', coordinates[d]);
    h5q_text_char(&step, ']');
    prepend_step(p, step);
}

/* ---- Single values ---- */

static bool note_outcome(element_comparer *c, int side, const h5q_error *error) {
    if (error->code != H5Q_OK) c->faults[side] = *error;
    return error->code == H5Q_OK;
}

static bool fetch(element_comparer *c, const pairing *p, int side, const uint8_t *element, h5q_items *items) {
    h5q_error error;
    h5q_fetch_items(c->heaps[side], c->arrays[side], p->types[side], element, items, &error);
    return note_outcome(c, side, &error);
}

static bool are_equal(const h5q_span spans[2]) {
    return spans[0].size == spans[1].size &&
           (!spans[0].size || memcmp(spans[0].data, spans[1].data, spans[0].size) == 0);
}

static bool spans_differ(element_comparer *c, const h5q_span spans[2]) {
    if (are_equal(spans)) return false;
    for (int side = 0; side < 2; side++) record(c, side, NULL, spans[side].data, spans[side].size);
    return true;
}

static bool strings_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    h5q_span strings[2];
    bool are_read = true;
    for (int side = 0; side < 2; side++) {
        /* A string's bytes point at nothing, so they are not copied and need no release. */
        h5q_items bytes = {.values = at[side], .count = p->types[side]->size};
        if (p->types[side]->is_variable) are_read &= fetch(c, p, side, at[side], &bytes);
        strings[side] =
            (h5q_span){bytes.values, h5q_unpadded_length(p->types[side], bytes.values, bytes.count)};
    }
    return are_read && spans_differ(c, strings);
}

static bool bytes_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    if (memcmp(at[0], at[1], p->types[0]->size) == 0) return false;
    record_as_hex(c, p, at);
    return true;
}

static bool name_target(element_comparer *c, int side, int file, const h5q_reference *reference,
                        h5q_span *name) {
    h5q_error error = {.code = H5Q_OK};
    h5q_textbuf *t = &c->targets[side];
    t->size = 0;
    h5q_append_portable_target(t, c->arrays[file], reference, &error);
    h5q_text_is_whole(t, &error);
    *name = (h5q_span){(const uint8_t *)t->data, t->size};
    return note_outcome(c, side, &error);
}

/* An object with several hard links may be known by another of them in each file. */
static void agree_on_path(element_comparer *c, const h5q_reference *const references[2], h5q_span names[2]) {
    for (int side = 0; side < 2; side++) {
        if (!h5q_path_leads_to_both(c->arrays, references, side)) continue;
        h5q_reference moved = *references[!side];
        moved.address = references[side]->address;
        name_target(c, !side, side, &moved, &names[!side]);
        return;
    }
}

static bool targets_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    const h5q_reference *references[2];
    h5q_span names[2];
    bool are_read = true;
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        references[side] =
            h5q_fetch_reference(c->heaps[side], c->arrays[side], p->types[side], at[side], &error);
        are_read &=
            note_outcome(c, side, &error) && name_target(c, side, side, references[side], &names[side]);
    }
    if (!are_read || are_equal(names)) return false;
    agree_on_path(c, references, names);
    return spans_differ(c, names);
}

static bool numbers_differ(const pairing *p, const uint8_t *const at[2]) {
    bool differs = false;
    h5q_compare_numbers(p->types, &(element_run){.at = {at[0], at[1]}, .count = 1}, (tolerance){0},
                        &(distance){0}, &differs);
    return differs;
}

/* Values that have no name on either side are compared as numbers. */
static bool names_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    const char *names[2];
    for (int side = 0; side < 2; side++) {
        const h5q_member *member = h5q_enum_member(p->parts[side], at[side]);
        names[side] = member ? member->name : NULL;
    }
    bool differs = !names[0] || !names[1] || strcmp(names[0], names[1]) != 0;
    if (!names[0] && !names[1]) differs = numbers_differ(p, at);
    for (int side = 0; differs && side < 2; side++)
        if (names[side])
            record(c, side, NULL, names[side], strlen(names[side]));
        else
            record(c, side, p->types[side], at[side], p->types[side]->size);
    return differs;
}

static bool items_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2], size_t count) {
    size_t sizes[2] = {p->types[0]->base->size, p->types[1]->base->size};
    bool any = false;
    for (size_t done = 0, batch; done < count; done += batch) {
        batch = c->mismatch ? 1 : h5q_min(count - done, BATCH);
        bool differs[BATCH];
        memset(differs, 0, batch);
        element_run items = {{at[0] + done * sizes[0], at[1] + done * sizes[1]}, {sizes[0], sizes[1]}, batch};
        h5q_compare_elements(c, p->children, items, differs);
        any |= memchr(differs, true, batch) != NULL;
        if (any && c->mismatch) {
            prepend_item(c->mismatch, p->types[0], done);
            break;
        }
    }
    return any;
}

static bool arrays_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    return items_differ(c, p, at, p->parts[0]->repeats);
}

static bool sequences_differ(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    h5q_items items[2];
    bool are_read = true, differs = false;
    for (int side = 0; side < 2; side++) are_read &= fetch(c, p, side, at[side], &items[side]);
    if (are_read && items[0].count == items[1].count) {
        differs = items_differ(c, p, (const uint8_t *[]){items[0].values, items[1].values}, items[0].count);
    } else if (are_read && c->sought_gap == 0) {
        differs = true;
        for (int side = 0; c->mismatch && side < 2; side++)
            h5q_text_printf(&c->mismatch->values[side], "list of %zu", items[side].count);
    }
    for (int side = 0; side < 2; side++) h5q_release_items(&items[side]);
    return differs;
}

/* Some writers keep data in the bits outside a number's precision, so equal numbers may yet differ. Numbers
 * that are only within the tolerance have other bytes anyway. */
static bool padding_differs(element_comparer *c, const pairing *p, const uint8_t *const at[2]) {
    if (!h5q_padding_holds_data(p->types[0], at[0], 1) && !h5q_padding_holds_data(p->types[1], at[1], 1))
        return false;
    return !numbers_differ(p, at) && bytes_differ(c, p, at);
}

/* ---- Runs ---- */

typedef bool differ_fn(element_comparer *c, const pairing *p, const uint8_t *const at[2]);

static void compare_each(element_comparer *c, const pairing *p, const element_run *r, differ_fn *differ,
                         bool *differs) {
    for (size_t i = 0; i < r->count; i++) {
        const uint8_t *at[2] = {r->at[0] + i * r->stride[0], r->at[1] + i * r->stride[1]};
        if (!p->trusts_bytes || memcmp(at[0], at[1], p->types[0]->size) != 0) differs[i] |= differ(c, p, at);
    }
}

static void compare_number_run(element_comparer *c, const pairing *p, const element_run *r, bool *differs) {
    distance found = {0};
    h5q_compare_numbers(p->types, r, p->method == AS_NUMBERS ? c->tolerance : (tolerance){0}, &found,
                        differs);
    if (c->sought_gap > 0) *differs = found.absolute == c->sought_gap;
    if (p->method == AS_NUMBERS && !c->mismatch) h5q_merge_distances(&c->distance, &found);
    for (int side = 0; *differs && side < 2; side++)
        record(c, side, p->types[side], r->at[side], p->types[side]->size);
    if (p->compares_padding && c->sought_gap == 0) compare_each(c, p, r, padding_differs, differs);
}

static void compare_members(element_comparer *c, const pairing *p, const element_run *r, bool *differs) {
    for (size_t i = 0; i < p->parts[0]->child_count; i++) {
        h5q_compare_elements(c, &p->children[i], *r, differs);
        if (c->mismatch && *differs) {
            prepend_member(c->mismatch, p->children[i].parts[0]);
            return;
        }
    }
}

static bool has_equal_bytes(const pairing *p, const element_run *r) {
    size_t size = p->types[0]->size;
    return p->trusts_bytes && r->stride[0] == size && r->stride[1] == size &&
           memcmp(r->at[0], r->at[1], r->count * size) == 0;
}

bool h5q_check_element_pair(element_comparer *c, const pairing *p, const element_run *r) {
    bool are_within = true;
    for (int side = 0; side < 2; side++) {
        if (!p->parts[side]->can_multiply) continue;
        assert(r->count == 1);
        h5q_error error;
        h5q_check_element_size(c->heaps[side], c->arrays[side], p->parts[side], r->at[side], &error);
        are_within &= note_outcome(c, side, &error);
    }
    return are_within;
}

void h5q_compare_elements(element_comparer *c, const pairing *p, element_run r, bool *differs) {
    bool may_have_gap = p->method == AS_NUMBERS || p->children;
    if (p->method == NOT_COMPARABLE || (c->sought_gap > 0 && !may_have_gap)) return;
    for (int side = 0; side < 2; side++) r.at[side] += p->parts[side]->offset;
    if (has_equal_bytes(p, &r)) return;
    switch (p->method) {
    case AS_NAMES: compare_each(c, p, &r, names_differ, differs); break;
    case AS_STRINGS: compare_each(c, p, &r, strings_differ, differs); break;
    case AS_BYTES: compare_each(c, p, &r, bytes_differ, differs); break;
    case AS_TARGETS: compare_each(c, p, &r, targets_differ, differs); break;
    case BY_ITEM: compare_each(c, p, &r, arrays_differ, differs); break;
    case BY_FETCHED_ITEM: compare_each(c, p, &r, sequences_differ, differs); break;
    case BY_MEMBER: compare_members(c, p, &r, differs); break;
    default: compare_number_run(c, p, &r, differs);
    }
}

bool h5q_locate_difference(element_comparer *c, const pairing *p, element_run r, long double gap,
                           raw_mismatch *found) {
    assert(r.count == 1);
    bool differs = false;
    c->mismatch = found;
    c->sought_gap = gap;
    h5q_compare_elements(c, p, r, &differs);
    c->mismatch = NULL;
    c->sought_gap = 0;
    return differs;
}

/* Floats of two types both take the finer one's digits, or 0.1 would be said to differ from 0.1. */
static long double spell_number(h5q_textbuf *value, const h5q_type *type, const h5q_type *other) {
    number_batch batch;
    h5q_load_batch(type, (const uint8_t *)value->data, 0, 1, &batch);
    value->size = 0;
    long double real;
    switch (h5q_batch_native(type)) {
    case H5Q_INT64:
        h5q_text_printf(value, "%" PRId64, batch.signed_[0]);
        return (long double)batch.signed_[0];
    case H5Q_UINT64: h5q_text_unsigned(value, batch.unsigned_[0]); return (long double)batch.unsigned_[0];
    case H5Q_FLOAT32: real = batch.single[0]; break;
    case H5Q_FLOAT64: real = batch.twice[0]; break;
    default: real = batch.extended[0];
    }
    bool is_other_finer =
        other && other->mantissa_bits > type->mantissa_bits && other->exponent_bits >= type->exponent_bits;
    h5q_append_real(value, real, is_other_finer ? other : type, false);
    return real;
}

h5q_mismatch h5q_spell_mismatch(raw_mismatch *raw, h5q_error *err) {
    h5q_mismatch m = {.within = h5q_text_string(&raw->within)};
    h5q_text_is_whole(&raw->within, err);
    for (int side = 0; side < 2; side++) {
        h5q_textbuf *value = &raw->values[side];
        m.is_number[side] = raw->numbers[side] && !value->has_failed;
        if (m.is_number[side]) m.numbers[side] = spell_number(value, raw->numbers[side], raw->numbers[!side]);
        m.values[side] = (h5q_text){h5q_text_string(value), value->size};
        h5q_text_is_whole(value, err);
    }
    return m;
}

void h5q_free_raw_mismatch(raw_mismatch *p) {
    h5q_text_free(&p->within);
    for (int side = 0; side < 2; side++) h5q_text_free(&p->values[side]);
    *p = (raw_mismatch){0};
}
