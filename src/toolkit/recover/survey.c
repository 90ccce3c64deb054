#include "toolkit/recover/survey.h"

#include "cli/text/memory.h"
#include "toolkit/recover/blanks.h"
#include "toolkit/recover/elements.h"

#include <stdlib.h>

enum {
    LEAST_LOOKUPS = 1 << 20,
    BYTES_PER_LOOKUP = 8, /* no index takes less for a chunk */
    LEAST_CARRIED_BYTES = 256 << 20,
    MOST_GROWTH = 16
};

bool assess_dataset(assessor *by, const h5q_object *dataset, trust level, assessment *result,
                    h5q_error *err) {
    if (level == TRUST_NOTHING) {
        lose_all_values(dataset, result);
        return true;
    }
    if (!assess_values(by, dataset, level == TRUST_DECODING, result, err)) return false;
    bool follows_elements =
        h5q_describe(dataset)->type->indirect && (level != TRUST_DECODING || has_losses(result));
    return !follows_elements || visit_elements(by, dataset, result, NULL, NULL, err);
}

static bool survey_item(inventory *all, size_t index, trust level, const survey_settings *settings,
                        h5q_error *err) {
    inventory_item *it = item_at(all, index);
    h5q_object *dataset = h5q_open_address(all->file, it->link.address, err);
    if (!dataset) return false;
    assessment found;
    assess_dataset(&all->assessor, dataset, it->is_overwritten ? TRUST_NOTHING : level, &found, err);
    const h5q_info *info = h5q_describe(dataset);
    if (info->storage->layout == H5Q_CHUNKED && found.unwritten.elements && settings->lacks_chunks)
        settings->lacks_chunks(settings->context, index, info->shape, &found.unwritten);
    h5q_close_object(dataset);
    if (!h5q_ok(&found.lack_of_decoder) && settings->lacks_decoder)
        settings->lacks_decoder(settings->context, index, &found.lack_of_decoder);

    if (it->damage) free_assessment(it->damage);
    free(it->damage);
    it->damage = is_damaged(&found) ? must_allocate(1, sizeof found) : NULL;
    if (it->damage)
        *it->damage = found;
    else
        free_assessment(&found);
    return h5q_ok(err);
}

static bool survey_datasets(inventory *all, const survey_settings *settings, bool is_repeat, h5q_error *err) {
    uint64_t size = h5q_describe_file(all->file)->size;
    assessor *by = &all->assessor;
    by->lookups_left = LEAST_LOOKUPS + size / BYTES_PER_LOOKUP;
    by->carried_bytes = 0;
    by->most_carried_bytes =
        settings->limits_copy ? h5q_add(LEAST_CARRIED_BYTES, h5q_mul(size, MOST_GROWTH)) : UINT64_MAX;
    for (size_t i = 0; i < all->items.count; i++) {
        const inventory_item *it = item_at(all, i);
        if (it->role != ITEM_OBJECT || it->kind != H5Q_DATASET) continue;
        bool is_trusted = is_repeat
                              ? !it->damage
                              : settings->suspects && !h5q_map_get(settings->suspects, 0, it->link.address);
        if (survey_item(all, i, is_trusted ? TRUST_DECODING : TRUST_WHAT_READS, settings, err)) continue;
        h5q_textbuf path = {0};
        append_item_path(&path, all, i);
        h5q_explain(err, "%s", h5q_text_string(&path));
        h5q_text_free(&path);
        return false;
    }
    return true;
}

/* The faults of one dataset may show a blank that covers the values of another, so blanks take a second pass.
 */
bool survey_values(inventory *all, const survey_settings *settings, h5q_error *err) {
    if (!survey_datasets(all, settings, false, err) || !find_blanks(all, err)) return false;
    survey_settings quiet = {.limits_copy = settings->limits_copy};
    all->assessor.advance = NULL;
    return !all->assessor.blanks.count || survey_datasets(all, &quiet, true, err);
}
