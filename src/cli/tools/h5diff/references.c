/* h5diff compares the values that two references lead to, or else their regions. */
#include "cli/ddl/regions.h"
#include "cli/tools/h5diff/rows.h"
#include "toolkit/compare/target.h"
#include "toolkit/text/printable.h"

#include <inttypes.h>

static void append_corner(h5q_textbuf *t, const h5q_range *ranges, unsigned rank, bool is_last) {
    for (unsigned d = 0; d < rank; d++)
        h5q_text_printf(t, "%c%" PRIu64, d ? ',' : '(',
                        ranges[d].start + (is_last ? ranges[d].block - 1 : 0));
    h5q_text_char(t, ')');
}

/* The dimensions in which two points or blocks differ. */
static uint64_t count_unequal(const h5q_range *a, const h5q_range *b, unsigned rank) {
    uint64_t count = 0;
    for (unsigned d = 0; d < rank; d++) count += a[d].start != b[d].start || a[d].block != b[d].block;
    return count;
}

static uint64_t diff_regions(differ *d, const h5q_reference *const references[2]) {
    const h5q_region *regions[2] = {references[0]->region, references[1]->region};
    bool are_points = regions[0]->kind == H5Q_REGION_POINTS;
    uint64_t count = region_item_count(regions[0]), unequal = 0;
    unsigned rank = regions[0]->rank;
    if (count != region_item_count(regions[1]) || are_points != (regions[1]->kind == H5Q_REGION_POINTS) ||
        (count && rank != regions[1]->rank)) {
        d->verdict.has_incomparable = d->verdict.differs = true;
        return 0;
    }
    h5q_range ranges[2][H5Q_MAX_RANK];
    for (uint64_t i = 0; i < count; i++) {
        for (int side = 0; side < 2; side++) region_item(regions[side], i, ranges[side]);
        unequal += count_unequal(ranges[0], ranges[1], rank);
    }
    if (!unequal) return 0;
    d->verdict.differs = true;
    if (!d->settings->is_verbose) return unequal / rank;

    h5q_textbuf *t = diff_text(d);
    if (are_points)
        h5q_text_add(t, "Region points\n");
    else
        h5q_text_printf(t,
                        "Referenced dataset      %" PRIu64 "            %" PRIu64 "\n"
                        "------------------------------------------------------------\nRegion blocks\n",
                        references[0]->address, references[1]->address);
    for (uint64_t i = 0; i < count && output_poll(d->out); i++) {
        for (int side = 0; side < 2; side++) region_item(regions[side], i, ranges[side]);
        if (are_points && !count_unequal(ranges[0], ranges[1], rank)) continue;
        h5q_text_printf(t, "%s #%" PRIu64, are_points ? "point" : "block", i);
        for (int side = 0; side < 2; side++) {
            h5q_text_spaces(t, are_points ? 14 : 11);
            append_corner(t, ranges[side], rank, false);
            if (are_points) continue;
            h5q_text_char(t, '-');
            append_corner(t, ranges[side], rank, true);
        }
        h5q_text_char(t, '\n');
    }
    return unequal / rank;
}

/* References may lead to datasets of further references, in a loop too. */
static bool may_follow(const differ *d, const h5q_object *const arrays[2]) {
    enum { LONGEST_CHAIN = 64 };
    unsigned depth = 0;
    for (const array_chain *link = d->chain; link; link = link->outer, depth++) {
        bool is_same = true;
        for (int side = 0; side < 2; side++) {
            const h5q_info *a = link->arrays[side], *b = h5q_describe(arrays[side]);
            is_same &= a->file == b->file && a->address == b->address && a->kind == b->kind;
        }
        if (is_same) return false;
    }
    return depth < LONGEST_CHAIN;
}

static uint64_t diff_referenced_attributes(const value_table *table, const h5q_reference *const references[2],
                                           const h5q_object *const owners[2]) {
    differ *d = table->differ;
    const char *const names[2] = {references[0]->attribute, references[1]->attribute};
    h5q_object *attributes[2];
    for (int side = 0; side < 2; side++)
        attributes[side] = h5q_open_attribute(owners[side], names[side], NULL);
    const h5q_object *const arrays[2] = {attributes[0], attributes[1]};
    uint64_t count = 0;
    if (!arrays[0] || !arrays[1]) {
        if (!d->settings->is_quiet)
            h5q_text_printf(diff_text(d), "Warning: Cannot open referenced attribute%d\n", arrays[0] ? 2 : 1);
        d->verdict.differs |= arrays[0] || arrays[1];
    } else if (may_follow(d, arrays)) {
        count = diff_attributes(d, arrays, names, table->titles);
    }
    for (int side = 0; side < 2; side++) h5q_close_object(attributes[side]);
    return count;
}

static uint64_t diff_targets(const value_table *table, const h5q_reference *const references[2],
                             const h5q_object *const targets[2]) {
    differ *d = table->differ;
    h5q_kind kind = h5q_describe(targets[0])->kind;
    if (kind != h5q_describe(targets[1])->kind) {
        say_of_pair(d, "Different object types referenced: <%s> and <%s>", table->titles);
        d->verdict.has_failed = true;
        return 0;
    }
    if (!references[0]->region != !references[1]->region ||
        !references[0]->attribute != !references[1]->attribute)
        return 1;
    if (references[0]->region) return diff_regions(d, references);
    if (references[0]->attribute) return diff_referenced_attributes(table, references, targets);
    if (kind == H5Q_DATASET) return may_follow(d, targets) ? diff_datasets(d, targets, table->titles) : 0;
    if (d->settings->is_verbose)
        say_of_pair(d,
                    kind == H5Q_GROUP
                        ? "Warning: Comparison not possible of group object types referenced: <%s> and <%s>\n"
                        : "Warning: Comparison not possible of named datatypes object types referenced: <%s> "
                          "and <%s>\n",
                    table->titles);
    d->verdict.has_incomparable = true;
    return 0;
}

/* h5diff passes over an old-style reference inside a compound, array or sequence, such as those of dimension
 * scales. We compare where the two lead, if both targets have a path. */
static void diff_target_paths(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    const h5q_object *const *arrays = b->table->arrays;
    const h5q_reference *references[2];
    h5q_textbuf texts[2] = {{0}};
    bool have_paths = true;
    for (int side = 0; side < 2 && have_paths; side++) {
        h5q_error error;
        references[side] =
            h5q_fetch_reference(b->heaps[side], arrays[side], types[side], values[side], &error);
        have_paths = references[side] &&
                     h5q_append_portable_target(&texts[side], arrays[side], references[side], &error) &&
                     *h5q_text_string(&texts[side]) == '/';
    }
    if (have_paths && strcmp(texts[0].data, texts[1].data) != 0 &&
        !h5q_path_leads_to_both(arrays, references, 0) && !h5q_path_leads_to_both(arrays, references, 1)) {
        b->count++;
        if (prints_values(b->settings)) start_row(b, false);
        for (int side = 0; prints_values(b->settings) && side < 2; side++) {
            h5q_append_printable(&b->text, texts[side].data);
            h5q_text_char(&b->text, side ? '\n' : ' ');
        }
    }
    for (int side = 0; side < 2; side++) h5q_text_free(&texts[side]);
}

void diff_references(row_batch *b, const h5q_type *const types[2], const uint8_t *const values[2]) {
    if (types[0]->reference_form != H5Q_ANY_REF && types[0] != h5q_describe(b->table->arrays[0])->type) {
        diff_target_paths(b, types, values);
        return;
    }
    const h5q_reference *references[2];
    h5q_object *targets[2] = {NULL, NULL};
    bool are_read = true;
    for (int side = 0; side < 2; side++) {
        const h5q_object *array = b->table->arrays[side];
        h5q_error error;
        references[side] = h5q_fetch_reference(b->heaps[side], array, types[side], values[side], &error);
        if (references[side] && references[side]->address != H5Q_NO_ADDRESS)
            targets[side] = h5q_open_reference(array, references[side], &error);
        if (h5q_ok(&error)) continue;
        if (h5q_ok(&b->faults[side])) b->faults[side] = error;
        are_read = false;
    }
    flush_rows(b);
    if (targets[0] && targets[1])
        b->count += diff_targets(b->table, references, (const h5q_object *[]){targets[0], targets[1]});
    else if (are_read)
        b->count += targets[0] || targets[1];
    for (int side = 0; side < 2; side++) h5q_close_object(targets[side]);
}
