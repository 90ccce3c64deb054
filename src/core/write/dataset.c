#include "core/write/dataset.h"

#include "core/write/declare.h"

h5q_pending_dataset *h5q_add_pending_dataset(h5q_writer *writer, const h5q_new_object *object,
                                             const h5q_declared_type *type, h5q_error *err) {
    h5q_declared_dataset declared;
    if (!h5q_declare_dataset(h5q_workspace_of(writer), object, type, &declared, err)) return NULL;
    bool is_held = declared.storage.layout == H5Q_COMPACT || type->stored->indirect;
    h5q_pending_dataset dataset = {.type = type,
                                   .shape = declared.shape,
                                   .storage = declared.storage,
                                   .mappings = declared.mappings,
                                   .spool = is_held ? &writer->held : &writer->values,
                                   .offset = H5Q_NO_ADDRESS,
                                   .given.size = declared.shape.elements,
                                   .chunk_elements = declared.chunk_elements,
                                   .index = H5Q_NO_ADDRESS,
                                   .has_other_filter_values = declared.has_other_filter_values};
    return h5q_keep(&writer->arena, &dataset, sizeof dataset, err);
}

void h5q_fill_elements(const h5q_pending_dataset *dataset, uint8_t *elements, size_t count) {
    size_t element_size = dataset->type->given->size;
    h5q_repeat_element(elements, count * element_size, dataset->storage.fill, element_size);
}

/* A SWMR writer cannot safely add to a version 1 B-tree. */
h5q_index_kind h5q_index_kind_of(const h5q_writer *writer, const h5q_pending_dataset *dataset) {
    if (!writer->layout.allows_swmr) return H5Q_INDEX_BTREE1;
    const h5q_shape *shape = &dataset->shape;
    for (unsigned d = 0; d < shape->rank; d++)
        if (shape->dims[d] != shape->max_dims[d] || shape->dims[d] != dataset->storage.chunk_dims[d])
            return H5Q_INDEX_BTREE2;
    return H5Q_INDEX_SINGLE;
}
