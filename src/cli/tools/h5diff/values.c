/* The values of two arrays, in one scan on all cores. Only elements whose bytes differ are looked at. */
#include "cli/text/memory.h"
#include "cli/tools/h5diff/rows.h"
#include "core/base/checked.h"
#include "core/model/vlen_walk.h"
#include "core/read/slots.h"
#include "core/type/convert.h"
#include "toolkit/compare/pairing.h"
#include "toolkit/job/slab.h"

#include <stdlib.h>

typedef struct {
    value_table table;
    const h5q_part *parts[2];
    bool trusts_bytes;  /* equal bytes mean equal values */
    bool needs_turn;    /* the elements must be taken one after the other */
    row_batch *batches; /* one for each slot */
    uint64_t count;
    loss_log logs[2];
} value_scan;

static bool is_at_limit(const value_scan *s, uint64_t more) {
    uint64_t most = s->table.differ->settings->most_differences;
    return most && s->count + more >= most;
}

static bool is_within_limits(row_batch *b, const value_scan *s, const uint8_t *const values[2]) {
    for (int side = 0; side < 2; side++) {
        h5q_error error;
        if (!s->parts[side]->can_multiply || h5q_check_element_size(b->heaps[side], s->table.arrays[side],
                                                                    s->parts[side], values[side], &error))
            continue;
        b->faults[side] = error;
        return false;
    }
    return true;
}

static void diff_slab(const value_scan *s, const h5q_slab *slab) {
    row_batch *b = &s->batches[slab->slot];
    const size_t sizes[2] = {s->parts[0]->type->size, s->parts[1]->type->size};
    for (int side = 0; side < 2; side++)
        if (s->parts[side]->type->indirect && !b->heaps[side] &&
            !(b->heaps[side] = h5q_open_heap(s->table.differ->files[side], NULL)))
            out_of_memory();
    for (size_t at = 0, count; (count = h5q_next_intact(slab, 2, &at, ELEMENTS_AT_ONCE)); at += count) {
        const uint8_t *values[2] = {(const uint8_t *)slab->values[0] + at * sizes[0],
                                    (const uint8_t *)slab->values[1] + at * sizes[1]};
        if (s->trusts_bytes && memcmp(values[0], values[1], count * sizes[0]) == 0) continue;
        b->ordinal = slab->first + at;
        if (diff_many_floats(b, (const h5q_type *[]){s->parts[0]->type, s->parts[1]->type}, values, count))
            continue;
        for (size_t i = 0; i < count; i++, values[0] += sizes[0], values[1] += sizes[1]) {
            if (s->trusts_bytes && memcmp(values[0], values[1], sizes[0]) == 0) continue;
            b->ordinal = slab->first + at + i;
            if (is_within_limits(b, s, values)) diff_elements(b, s->parts, values);
            if (is_at_limit(s, b->count)) return;
        }
    }
}

static bool process_slab(void *context, const h5q_slab *slab) {
    const value_scan *s = context;
    if (!s->needs_turn) diff_slab(s, slab);
    return true;
}

static bool finish_slab(void *context, const h5q_slab *slab) {
    value_scan *s = context;
    differ *d = s->table.differ;
    row_batch *b = &s->batches[slab->slot];
    if (s->needs_turn) diff_slab(s, slab);
    flush_rows(b);
    s->count = h5q_add(s->count, h5q_mul(b->count, h5q_slab_repeats(slab, s->table.shape->rank)));
    b->count = 0;
    for (int side = 0; side < 2; side++) {
        if (!h5q_ok(&b->faults[side])) fail_side(d, side, s->table.titles[side], &b->faults[side]);
        b->faults[side].code = H5Q_OK;
    }
    return !is_at_limit(s, 0) && !d->out->failure;
}

static bool note_loss(void *context, const h5q_loss *loss) {
    value_scan *s = context;
    s->table.differ->verdict.has_failed = true;
    log_loss(&s->logs[loss->array], loss);
    return true;
}

/* The selected values of one side, or NULL after reporting why not. */
static void *read_subset(value_scan *s, int side, h5q_range *ranges, uint64_t *count) {
    const h5q_object *array = s->table.arrays[side];
    const h5q_info *info = h5q_describe(array);
    subset complete;
    h5q_error error;
    void *values = NULL;
    if (complete_subset(s->table.differ->settings->subsets[side], info->shape, &complete,
                        h5q_clear(&error))) {
        ranges_of(&complete, ranges);
        *count = 1;
        for (unsigned d = 0; d < info->shape->rank; d++)
            *count = h5q_mul(*count, h5q_mul(ranges[d].count, ranges[d].block));
        if (!*count || check_bounds(ranges, info->shape, &error))
            values = must_allocate(h5q_max(*count, 1), info->type->size);
    }
    if (values && h5q_read(array, ranges, H5Q_RAW, values, *count * info->type->size, &error) == H5Q_OK)
        return values;
    fail_side(s->table.differ, side, s->table.titles[side], &error);
    free(values);
    return NULL;
}

/* The two subsets may have different shapes, which one scan cannot serve. */
static void diff_subsets(value_scan *s) {
    h5q_range ranges[2][H5Q_MAX_RANK];
    uint64_t counts[2] = {0, 0};
    void *values[2];
    for (int side = 0; side < 2; side++) values[side] = read_subset(s, side, ranges[side], &counts[side]);
    if (values[0] && values[1] && counts[0] != counts[1]) {
        h5q_error error = {0};
        h5q_set_error(&error, H5Q_INVALID, H5Q_NO_ADDRESS,
                      "the two subsets have different numbers of elements");
        fail_side(s->table.differ, 1, s->table.titles[1], &error);
    } else if (values[0] && values[1]) {
        s->table.selection = ranges[0];
        s->needs_turn = true;
        finish_slab(s, &(h5q_slab){.count = counts[0],
                                   .values = (const void *[]){values[0], values[1]},
                                   .lost = (const uint8_t *[]){NULL, NULL}});
        s->table.selection = NULL;
    }
    for (int side = 0; side < 2; side++) free(values[side]);
}

static void scan_arrays(value_scan *s) {
    differ *d = s->table.differ;
    h5q_consumer consumer = {.size = sizeof consumer,
                             .context = s,
                             .process = process_slab,
                             .finish = finish_slab,
                             .lose = note_loss,
                             .any_order = !s->needs_turn && !prints_values(d->settings)};
    h5q_error error;
    h5q_status status = h5q_scan(s->table.arrays, 2, NULL, &consumer, &error);
    if (status != H5Q_OK && status != H5Q_STOPPED) fail_side(d, 0, s->table.titles[0], &error);
}

static void overlook_types(void *context, const char *member, h5q_textbuf summaries[2]) {
    (void)context, (void)member;
    for (int side = 0; side < 2; side++) h5q_text_free(&summaries[side]);
}

/* Most small arrays are equal, and two reads tell that sooner than a scan can start. */
static bool are_small_and_equal(const h5q_object *const arrays[2]) {
    enum { SMALL = 4096 };
    const h5q_info *a = h5q_describe(arrays[0]), *b = h5q_describe(arrays[1]);
    uint64_t size = h5q_mul(a->shape->elements, a->type->size);
    if (size > SMALL || a->type->indirect || !h5q_same_type(a->type, b->type)) return false;
    uint8_t values[2][SMALL];
    for (int side = 0; side < 2; side++)
        if (h5q_read(arrays[side], NULL, H5Q_RAW, values[side], SMALL, NULL) != H5Q_OK) return false;
    return memcmp(values[0], values[1], size) == 0;
}

uint64_t diff_values(differ *d, const h5q_object *const arrays[2], const char *const titles[2]) {
    const h5q_info *infos[2] = {h5q_describe(arrays[0]), h5q_describe(arrays[1])};
    bool has_subsets = d->settings->subsets[0] && infos[0]->kind == H5Q_DATASET && !d->chain;
    if (!has_room_in(d->ahead, arrays[0]) || !has_room_in(d->ahead, arrays[1]) ||
        !infos[0]->shape->elements || (!has_subsets && are_small_and_equal(arrays)))
        return 0;

    paired_types types;
    h5q_error error;
    if (!h5q_pair_types(infos[0]->type, infos[1]->type, &(type_observer){.note = overlook_types}, &types,
                        h5q_clear(&error)))
        out_of_memory();
    size_t slots = h5q_max(h5q_slot_count(d->files[0]), h5q_slot_count(d->files[1]));
    value_scan s = {
        .table = {d, {arrays[0], arrays[1]}, {titles[0], titles[1]}, infos[0]->shape, NULL, false},
        .parts = {types.compiled[0]->root, types.compiled[1]->root},
        .trusts_bytes = types.root->trusts_bytes,
        .batches = must_allocate(slots, sizeof *s.batches)};
    s.needs_turn = d->settings->most_differences || s.parts[0]->holds & H5Q_REFERENCES;
    for (size_t i = 0; i < slots; i++) s.batches[i].table = &s.table, s.batches[i].settings = d->settings;
    for (int side = 0; side < 2; side++)
        s.logs[side] = (loss_log){
            .reporter = d->reporters[side], .path = titles[side], .rank = infos[side]->shape->rank};

    for (int side = 0; side < 2; side++) {
        s.batches->heaps[side] = d->spare_heaps[side];
        d->spare_heaps[side] = NULL;
    }

    array_chain here = {{infos[0], infos[1]}, d->chain};
    d->chain = &here;
    if (has_subsets)
        diff_subsets(&s);
    else
        scan_arrays(&s);
    d->chain = here.outer;

    for (int side = 0; side < 2; side++) close_loss_log(&s.logs[side]);
    for (row_batch *b = s.batches; b < s.batches + slots; b++) {
        for (int side = 0; side < 2; side++) {
            if (d->spare_heaps[side])
                h5q_close_heap(b->heaps[side]);
            else
                d->spare_heaps[side] = b->heaps[side];
        }
        h5q_text_free(&b->text);
    }
    free(s.batches);
    h5q_free_paired_types(&types);
    d->verdict.differs |= s.count > 0;
    return s.count;
}
