#include "copy/dimension_scales.h"

#include "copy/link_choice.h"

/* An entry is a reference to a dataset, and the number of one of its dimensions. */
static bool is_reference_list(const h5q_copy_place *place) {
    const h5q_info *info = &place->object->info;
    const h5q_type *type = info->type;
    return strcmp(place->attribute, "REFERENCE_LIST") == 0 && info->shape->rank == 1 &&
           type->type_class == H5Q_COMPOUND && type->member_count == 2 &&
           type->members[0].type->type_class == H5Q_REFERENCE;
}

bool h5q_detach_left_out(h5q_copier *copier, const h5q_copy_place *place, uint8_t *elements,
                         uint64_t *count) {
    const h5q_link_choice *choice = copier->settings->choice;
    const h5q_object *list = place->object;
    if (!choice || !is_reference_list(place)) return false;

    size_t size = list->info.type->size;
    const h5q_member *dataset = &list->info.type->members[0];
    uint64_t before = *count, kept = 0;
    for (const uint8_t *entry = elements; entry < elements + before * size; entry += size) {
        const h5q_reference *reference =
            h5q_fetch_reference(copier->heap, list, dataset->type, entry + dataset->offset, NULL);
        if (!reference || reference->file ||
            !h5q_choice_leaves_out(choice, list->info.file, reference->address))
            memmove(elements + kept++ * size, entry, size);
    }
    *count = kept;
    return kept < before;
}
