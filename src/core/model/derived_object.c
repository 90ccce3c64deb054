#include "core/model/derived_object.h"

#include "core/model/object.h"
#include "core/model/sources.h"

h5q_object *h5q_derive_object(const h5q_derived_form *form, h5q_error *err) {
    struct {
        h5q_object object; /* first, so that freeing it frees both */
        h5q_derivation derivation;
    } *both = h5q_alloc(sizeof *both, err);
    if (!both) return NULL;
    const h5q_object *model = form->model;
    h5q_object *object = &both->object;
    both->derivation = form->derivation;

    /* The layout is virtual where that matters: to the plan of a scan, and to tagged elements. */
    bool has_tags = form->source && form->source->info.storage->layout == H5Q_VIRTUAL;
    h5q_layout layout = form->derivation.arrange || has_tags ? H5Q_VIRTUAL : H5Q_COMPACT;
    *object = (h5q_object){.array = {.space = model->array.space,
                                     .type = form->type,
                                     .shape = form->shape,
                                     .storage = {.layout = layout, .offset = H5Q_NO_ADDRESS},
                                     .external_files = &h5q_model_external_files,
                                     .warned = &object->warned,
                                     .derivation = &both->derivation},
                           .info = model->info,
                           .arena = {.budget = model->arena.budget},
                           .header = model->header,
                           .group_info = model->group_info,
                           .depth = model->depth};
    h5q_retain_file(object->info.file);
    if (form->type) {
        object->info.kind = H5Q_DATASET;
        object->info.type = form->type;
    } else if (model->info.shape) {
        object->info.kind = H5Q_DATATYPE; /* which has neither values nor links */
    }
    object->info.shape = form->type ? &object->array.shape : NULL;
    object->info.storage = form->type ? &object->array.storage : NULL;
    return object;
}

bool h5q_check_is_stored(const h5q_object *object, h5q_error *err) {
    return !object->array.derivation ||
           h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "this call takes a stored object, not a decoded one");
}

const h5q_array *h5q_array_of(const h5q_object *object) {
    return object ? &object->array : NULL;
}
