#include "toolkit/recover/summary.h"

#include "core/base/checked.h"

#include <inttypes.h>

enum { MOST_RANGES_LISTED = 4 };

typedef struct {
    uint64_t count;
    size_t range_count;
    h5q_stretch ranges[MOST_RANGES_LISTED];
} intact_rows;

static void add_rows(intact_rows *rows, uint64_t start, uint64_t stop) {
    if (start >= stop) return;
    if (rows->range_count < MOST_RANGES_LISTED)
        rows->ranges[rows->range_count] = (h5q_stretch){start, stop - start};
    rows->range_count++;
    rows->count += stop - start;
}

static intact_rows find_intact_rows(uint64_t all_rows, const h5q_box_list *lost) {
    intact_rows rows = {0};
    uint64_t next = 0;
    for (size_t i = 0; i < h5q_count_boxes(lost); i++) {
        h5q_box b = h5q_listed_box(lost, i);
        add_rows(&rows, next, b.first[0]);
        next = h5q_max(next, b.first[0] + b.length[0]);
    }
    add_rows(&rows, next, all_rows);
    return rows;
}

static void append_ranges(h5q_textbuf *t, const intact_rows *rows) {
    h5q_text_add(t, rows->count == 1 ? "row " : "rows ");
    for (size_t i = 0; i < rows->range_count; i++) {
        h5q_stretch range = rows->ranges[i];
        if (i) h5q_text_add(t, i + 1 == rows->range_count ? " and " : ", ");
        h5q_text_unsigned(t, range.first);
        if (range.count > 1) h5q_text_printf(t, " to %" PRIu64, range.first + range.count - 1);
    }
}

static const char *verb_for(uint64_t count) {
    return count == 1 ? "is" : "are";
}

/* As slices, in the syntax of Python and of --slice. */
static void append_boxes(h5q_textbuf *t, const h5q_box_list *lost) {
    size_t count = h5q_count_boxes(lost), listed = h5q_min(count, MOST_RANGES_LISTED);
    for (size_t i = 0; i < listed; i++) {
        h5q_box b = h5q_listed_box(lost, i);
        for (unsigned d = 0; d < b.rank; d++)
            h5q_text_printf(t, "%s%" PRIu64 ":%" PRIu64, d ? "," : " [", b.first[d],
                            b.first[d] + b.length[d]);
        h5q_text_char(t, ']');
    }
    if (count > listed) h5q_text_printf(t, " and %zu more", count - listed);
}

static void append_partial_loss(h5q_textbuf *t, const h5q_shape *shape, const h5q_box_list *lost) {
    uint64_t intact = shape->elements - lost->elements, all_rows = shape->dims[0];
    intact_rows rows = find_intact_rows(all_rows, lost);
    uint64_t others = intact - rows.count * (shape->elements / all_rows);
    bool lists_rows = rows.count && rows.range_count <= MOST_RANGES_LISTED;
    if (lists_rows) {
        append_ranges(t, &rows);
        h5q_text_printf(t, " of %" PRIu64 " %s intact", all_rows, verb_for(rows.count));
    } else if (rows.count) {
        h5q_text_printf(t, "%" PRIu64 " of %" PRIu64 " rows are intact", rows.count, all_rows);
    } else {
        h5q_text_printf(t, "%" PRIu64 " of %" PRIu64 " values %s intact", intact, shape->elements,
                        verb_for(intact));
    }
    if (rows.count && others)
        h5q_text_printf(t, ", and %" PRIu64 " more value%s", others, others == 1 ? "" : "s");
    if (lists_rows && !others) return;
    h5q_text_add(t, "; lost:");
    append_boxes(t, lost);
}

void h5q_append_intact_values(h5q_textbuf *t, const h5q_shape *shape, const assessment *damage) {
    assert(has_losses(damage));
    h5q_error failure;
    h5q_box_list lost = h5q_join_box_lists(&damage->lost_storage, &damage->lost_targets, h5q_clear(&failure));
    if (!h5q_ok(&failure))
        h5q_text_fail(t);
    else if (shape->elements == 1)
        h5q_text_add(t, "its value is lost");
    else if (lost.elements == shape->elements)
        h5q_text_printf(t, "all %" PRIu64 " values are lost", shape->elements);
    else
        append_partial_loss(t, shape, &lost);
    h5q_free_box_list(&lost);
}

void h5q_append_unwritten_values(h5q_textbuf *t, const h5q_shape *shape, const h5q_box_list *unwritten) {
    if (unwritten->elements == shape->elements) {
        h5q_text_add(t, "it was never written, and reads as the fill value");
        return;
    }
    h5q_text_printf(
        t, "%" PRIu64 " of %" PRIu64 " values %s as the fill value:", unwritten->elements, shape->elements,
        unwritten->elements == 1 ? "was never written, and reads" : "were never written, and read");
    append_boxes(t, unwritten);
}

bool h5q_has_summary(const inventory_item *it) {
    return it->role == ITEM_LOST || it->has_damaged_links || (it->damage && has_losses(it->damage));
}

void h5q_append_item_summary(h5q_textbuf *t, const inventory *all, size_t index) {
    const inventory_item *it = item_at(all, index);
    h5q_object *dataset = it->damage ? h5q_try_address(all, it->link.address) : NULL;
    if (dataset)
        h5q_append_intact_values(t, h5q_describe(dataset)->shape, it->damage);
    else if (it->has_damaged_links)
        h5q_text_add(t, LINKS_ARE_DAMAGED);
    else
        h5q_text_add(t, index == ROOT_ITEM ? "the root group is lost" : OBJECT_IS_LOST);
    h5q_close_object(dataset);
}
