#include "cli/diff/elements.h"

#include "base/checked.h"
#include "base/memory.h"
#include "cli/diff/target.h"
#include "text/element.h"

#include <assert.h>
#include <inttypes.h>

/* ---- Locating: the part that differs records its values, and the wholes around it then add their steps ----
 */

static void record(comparer *c, int side, const h5q_type *number, const void *bytes, size_t size) {
    if (!c->place) return;
    sample *s = &c->place->samples[side];
    s->number = number;
    s->bytes.size = 0;
    text_append(&s->bytes, bytes, size);
}

/* Takes over `step`. */
static void prepend_step(place *p, text step) {
    text_append(&step, p->within.data, p->within.size);
    text_free(&p->within);
    p->within = step;
}

static void prepend_member(place *p, const char *name) {
    text step = {0};
    text_printf(&step, ".%s", name);
    prepend_step(p, step);
}

static void prepend_item(place *p, const h5q_type *whole, uint64_t ordinal) {
    text step = {0};
    for (unsigned d = 0; d + 1 < whole->rank; d++) {
        uint64_t inner = h5q_product(whole->dims + d + 1, whole->rank - d - 1);
        text_printf(&step, "%c%" PRIu64, d ? ',' : '[', ordinal / inner);
        ordinal %= inner;
    }
    text_printf(&step, "%c%" PRIu64 "]", step.size ? ',' : '[', ordinal);
    prepend_step(p, step);
}

/* ---- Single values ---- */

static bool note_outcome(comparer *c, int side, const h5q_error *error) {
    if (error->code != H5Q_OK) c->faults[side] = *error;
    return error->code == H5Q_OK;
}

/* `items->size` counts items of the base type. */
static bool fetch(comparer *c, const pairing *p, int side, const uint8_t *element, h5q_span *items) {
    h5q_error error;
    const void *values;
    h5q_fetch(c->heaps[side], c->arrays[side], p->types[side], element, &values, &items->size, &error);
    items->data = values;
    return note_outcome(c, side, &error);
}

static bool are_equal(const h5q_span spans[2]) {
    return spans[0].size == spans[1].size &&
           (!spans[0].size || memcmp(spans[0].data, spans[1].data, spans[0].size) == 0);
}

static bool spans_differ(comparer *c, const h5q_span spans[2]) {
    if (are_equal(spans)) return false;
    for (int side = 0; side < 2; side++) record(c, side, NULL, spans[side].data, spans[side].size);
    return true;
}

static bool strings_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
    h5q_span strings[2];
    bool are_read = true;
    for (int side = 0; side < 2; side++) {
        h5q_span *s = &strings[side];
        *s = (h5q_span){at[side], p->types[side]->size};
        if (p->types[side]->is_variable) are_read &= fetch(c, p, side, at[side], s);
        s->size = unpadded_length(p->types[side], s->data, s->size);
    }
    return are_read && spans_differ(c, strings);
}

static bool bytes_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
    if (memcmp(at[0], at[1], p->types[0]->size) == 0) return false;
    for (int side = 0; c->place && side < 2; side++)
        for (size_t i = 0; i < p->types[side]->size; i++)
            text_printf(&c->place->samples[side].bytes, i ? "%02x" : "0x%02x", at[side][i]);
    return true;
}

static bool name_target(comparer *c, int side, int file, const h5q_reference *reference, h5q_span *name) {
    h5q_error error = {.code = H5Q_OK};
    text *t = &c->targets[side];
    t->size = 0;
    append_target(t, c->paths[file], c->arrays[file], reference, &error);
    *name = (h5q_span){(const uint8_t *)t->data, t->size};
    return note_outcome(c, side, &error);
}

/* An object with several hard links may be known by another of them in each file. */
static void agree_on_path(comparer *c, const h5q_reference *const references[2], h5q_span names[2]) {
    for (int side = 0; side < 2; side++) {
        if (!path_leads_to_both(c->paths[side], c->arrays, references, side)) continue;
        h5q_reference moved = *references[!side];
        moved.address = references[side]->address;
        name_target(c, !side, side, &moved, &names[!side]);
        return;
    }
}

static bool targets_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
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

static const char *name_of(const h5q_type *type, const uint8_t *value) {
    for (size_t i = 0; i < type->member_count; i++)
        if (memcmp(type->members[i].value, value, type->size) == 0) return type->members[i].name;
    return NULL;
}

/* Values that have no name on either side are compared as numbers. */
static bool names_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
    const char *names[2] = {name_of(p->types[0], at[0]), name_of(p->types[1], at[1])};
    bool differs = false;
    if (names[0] || names[1])
        differs = !names[0] || !names[1] || strcmp(names[0], names[1]) != 0;
    else
        compare_numbers(p->types, &(run){.at = {at[0], at[1]}, .count = 1}, (tolerance){0}, &(distance){0},
                        &differs);
    for (int side = 0; differs && side < 2; side++)
        if (names[side])
            record(c, side, NULL, names[side], strlen(names[side]));
        else
            record(c, side, p->types[side], at[side], p->types[side]->size);
    return differs;
}

static bool items_differ(comparer *c, const pairing *p, const uint8_t *const at[2], size_t count) {
    size_t sizes[2] = {p->types[0]->base->size, p->types[1]->base->size};
    bool any = false;
    for (size_t done = 0, batch; done < count; done += batch) {
        batch = c->place ? 1 : h5q_min(count - done, BATCH);
        bool differs[BATCH];
        memset(differs, 0, batch);
        run items = {{at[0] + done * sizes[0], at[1] + done * sizes[1]}, {sizes[0], sizes[1]}, batch};
        compare_elements(c, p->parts, items, differs);
        any |= memchr(differs, true, batch) != NULL;
        if (any && c->place) {
            prepend_item(c->place, p->types[0], done);
            break;
        }
    }
    return any;
}

static bool arrays_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
    return items_differ(c, p, at, h5q_product(p->types[0]->dims, p->types[0]->rank));
}

static bool sequences_differ(comparer *c, const pairing *p, const uint8_t *const at[2]) {
    h5q_span items[2];
    bool are_read = true;
    for (int side = 0; side < 2; side++) are_read &= fetch(c, p, side, at[side], &items[side]);
    if (!are_read) return false;
    if (items[0].size != items[1].size) {
        if (c->sought > 0) return false;
        for (int side = 0; c->place && side < 2; side++)
            text_printf(&c->place->samples[side].bytes, "list of %zu", items[side].size);
        return true;
    }
    text copies[2] = {{0}}; /* a nested fetch would invalidate the items */
    for (int side = 0; side < 2; side++) {
        const h5q_type *base = p->types[side]->base;
        if (!base->indirect) continue;
        text_append(&copies[side], items[side].data, items[side].size * base->size);
        items[side].data = (const uint8_t *)copies[side].data;
    }
    bool differs = items_differ(c, p, (const uint8_t *[]){items[0].data, items[1].data}, items[0].size);
    for (int side = 0; side < 2; side++) text_free(&copies[side]);
    return differs;
}

/* ---- Runs ---- */

static void compare_each(comparer *c, const pairing *p, const run *r, bool *differs) {
    static bool (*const differ[])(comparer *, const pairing *, const uint8_t *const[2]) = {
        [AS_NAMES] = names_differ,     [AS_STRINGS] = strings_differ, [AS_BYTES] = bytes_differ,
        [AS_TARGETS] = targets_differ, [BY_ITEM] = arrays_differ,     [BY_FETCHED_ITEM] = sequences_differ};
    for (size_t i = 0; i < r->count; i++) {
        const uint8_t *at[2] = {r->at[0] + i * r->stride[0], r->at[1] + i * r->stride[1]};
        if (!p->trusts_bytes || memcmp(at[0], at[1], p->types[0]->size) != 0)
            differs[i] |= differ[p->method](c, p, at);
    }
}

static void compare_number_run(comparer *c, const pairing *p, const run *r, bool *differs) {
    distance found = {0};
    compare_numbers(p->types, r, p->method == AS_NUMBERS ? c->tolerance : (tolerance){0}, &found, differs);
    if (c->sought > 0) *differs = found.absolute == c->sought;
    if (p->method == AS_NUMBERS && !c->place) merge_distances(&c->distance, &found);
    for (int side = 0; *differs && side < 2; side++)
        record(c, side, p->types[side], r->at[side], p->types[side]->size);
}

static void compare_members(comparer *c, const pairing *p, const run *r, bool *differs) {
    for (size_t i = 0; i < p->part_count; i++) {
        compare_elements(c, &p->parts[i], *r, differs);
        if (c->place && *differs) {
            prepend_member(c->place, p->parts[i].name);
            return;
        }
    }
}

static bool has_equal_bytes(const pairing *p, const run *r) {
    size_t size = p->types[0]->size;
    return p->trusts_bytes && r->stride[0] == size && r->stride[1] == size &&
           memcmp(r->at[0], r->at[1], r->count * size) == 0;
}

void compare_elements(comparer *c, const pairing *p, run r, bool *differs) {
    for (int side = 0; side < 2; side++) r.at[side] += p->offsets[side];
    bool may_have_gap = p->method == AS_NUMBERS || p->part_count;
    if ((c->sought > 0 && !may_have_gap) || has_equal_bytes(p, &r)) return;
    switch (p->method) {
    case NOT_COMPARABLE: break;
    case AS_NUMBERS:
    case AS_BITS: compare_number_run(c, p, &r, differs); break;
    case BY_MEMBER: compare_members(c, p, &r, differs); break;
    default: compare_each(c, p, &r, differs);
    }
}

bool locate_difference(comparer *c, const pairing *p, run r, long double gap, place *found) {
    assert(r.count == 1);
    bool differs = false;
    c->place = found;
    c->sought = gap;
    compare_elements(c, p, r, &differs);
    c->place = NULL;
    c->sought = 0;
    return differs;
}

void free_place(place *p) {
    text_free(&p->within);
    for (int side = 0; side < 2; side++) text_free(&p->samples[side].bytes);
    *p = (place){0};
}
