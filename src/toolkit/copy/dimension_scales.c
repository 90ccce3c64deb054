#include "toolkit/copy/dimension_scales.h"

#include "toolkit/copy/link_choice.h"

/* An entry is a reference to a dataset, and the number of one of its dimensions. */
static bool is_reference_list(const h5q_copy_place *place) {
    const h5q_info *info = &place->object->info;
    const h5q_type *type = info->type;
    return strcmp(place->attribute, "REFERENCE_LIST") == 0 && info->shape->rank == 1 &&
           type->type_class == H5Q_COMPOUND && type->member_count == 2 &&
           type->members[0].type->type_class == H5Q_REFERENCE;
}

static bool is_left_out(const h5q_copier *copier, h5q_file *file, uint64_t address) {
    if (h5q_choice_leaves_out(copier->settings->choice, file, address)) return true;
    const h5q_copy_settings *settings = copier->settings;
    if (settings->is_outside && settings->is_outside(settings->context, file, address)) return true;
    h5q_error cause;
    return copier->settings->detaches_lost && address != H5Q_NO_ADDRESS && !h5q_has_copied(copier, address) &&
           !h5q_check_opens(file, address, &cause);
}

bool h5q_detach_left_out(h5q_copier *copier, const h5q_copy_place *place, uint8_t *elements,
                         uint64_t *count) {
    const h5q_copy_settings *settings = copier->settings;
    const h5q_object *list = place->object;
    if ((!settings->choice && !settings->detaches_lost && !settings->is_outside) || !is_reference_list(place))
        return false;

    size_t size = list->info.type->size;
    const h5q_member *dataset = &list->info.type->members[0];
    uint64_t before = *count, kept = 0;
    for (const uint8_t *entry = elements; entry < elements + before * size; entry += size) {
        const h5q_reference *reference =
            h5q_fetch_reference(copier->heap, list, dataset->type, entry + dataset->offset, NULL);
        if (!reference || reference->file || !is_left_out(copier, list->info.file, reference->address))
            memmove(elements + kept++ * size, entry, size);
    }
    *count = kept;
    return kept < before;
}
