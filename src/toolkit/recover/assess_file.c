#include "toolkit/recover/assess_file.h"

#include "toolkit/recover/elements.h"
#include "toolkit/recover/zeros.h"

#include <stdlib.h>

enum {
    LEAST_LOOKUPS = 1 << 20,
    BYTES_PER_LOOKUP = 8, /* no index takes less for a chunk */
    LEAST_CARRIED_BYTES = 256 << 20,
    MOST_GROWTH = 16
};

bool h5q_assess_dataset(assessor *by, const h5q_object *dataset, trust level, assessment *result) {
    if (level == TRUST_NOTHING) {
        *result = (assessment){0};
        h5q_box whole = h5q_whole_box(h5q_describe(dataset)->shape);
        if (whole.elements) h5q_add_to_boxes(&result->lost_storage, &whole, by->err);
        return h5q_ok(by->err);
    }
    if (!h5q_assess_values(by, dataset, level == TRUST_DECODING, result)) return false;
    bool follows_elements =
        h5q_describe(dataset)->type->indirect && (level != TRUST_DECODING || has_losses(result));
    return !follows_elements || h5q_visit_elements(by, dataset, result, NULL, NULL, by->err);
}

static bool assess_item(inventory *all, size_t index, trust level, const assess_settings *settings) {
    assert(h5q_ok(all->err));
    inventory_item *it = item_at(all, index);
    h5q_object *dataset = h5q_open_address(all->file, it->link.address, all->err);
    if (!dataset) return false;
    assessment found;
    if (h5q_assess_dataset(&all->assessor, dataset, it->is_overwritten ? TRUST_NOTHING : level, &found) &&
        settings->assessed)
        settings->assessed(settings->context, index, h5q_describe(dataset), &found);
    h5q_close_object(dataset);

    if (it->damage) h5q_free_assessment(it->damage);
    free(it->damage);
    it->damage = is_damaged(&found) ? h5q_alloc(sizeof found, all->err) : NULL;
    if (it->damage)
        *it->damage = found;
    else
        h5q_free_assessment(&found);
    return h5q_ok(all->err) && h5q_advance(all->assessor.progress, 0, all->err);
}

static bool assess_items(inventory *all, const assess_settings *settings, bool is_repeat) {
    uint64_t size = h5q_describe_file(all->file)->size;
    assessor *by = &all->assessor;
    by->lookups_left = LEAST_LOOKUPS + size / BYTES_PER_LOOKUP;
    by->carried_bytes = by->stored_bytes = 0;
    by->most_carried_bytes =
        settings->limits_copy ? h5q_add(LEAST_CARRIED_BYTES, h5q_mul(size, MOST_GROWTH)) : UINT64_MAX;
    by->counts_progress = !is_repeat;
    for (size_t i = 0; i < all->items.count; i++) {
        const inventory_item *it = item_at(all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_DATASET) continue;
        bool is_trusted = settings->suspects && !h5q_map_get(settings->suspects, 0, it->link.address);
        if (is_repeat) is_trusted = !it->damage;
        if (assess_item(all, i, is_trusted ? TRUST_DECODING : TRUST_WHAT_READS, settings)) continue;
        h5q_textbuf path = {0};
        h5q_append_item_path(&path, all, i);
        h5q_explain(all->err, "%s", h5q_text_string(&path));
        h5q_text_free(&path);
        return false;
    }
    return true;
}

/* The faults of one dataset may show that zeros among the values of another are damage. That takes a second
 * pass. */
bool h5q_assess_file(inventory *all, const assess_settings *settings) {
    if (!assess_items(all, settings, false) || !h5q_find_zeroed_extents(all)) return false;
    assess_settings quiet = {.limits_copy = settings->limits_copy};
    return !all->assessor.zeroed.count || assess_items(all, &quiet, true);
}
