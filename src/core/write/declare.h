/* Checking what a caller declares, and copying it into the form that the encoders take. Nothing here knows a
 * file, so the one-pass writer and the editor share it. A refusal is H5Q_INVALID or H5Q_UNSUPPORTED. */
#ifndef H5Q_CORE_WRITE_DECLARE_H
#define H5Q_CORE_WRITE_DECLARE_H

#include "core/format/message/encoders.h"
#include "core/write/types.h"

typedef struct {
    h5q_shape shape;
    h5q_storage storage; /* its fill value is as given, and the size of an element follows its chunk_dims */
    h5q_span mappings;   /* encoded; `storage` does not have them */
    uint64_t chunk_elements;
    bool has_other_filter_values; /* than the caller gave */
} h5q_declared_dataset;

/* `type` is the object's, from h5q_declare_type. */
bool h5q_declare_dataset(h5q_workspace work, const h5q_new_object *object, const h5q_declared_type *type,
                         h5q_declared_dataset *dataset, h5q_error *err);

/* `given` may be NULL for a scalar. The result has its `max_dims` and `elements`. */
bool h5q_declare_shape(h5q_arena *arena, const h5q_shape *given, h5q_shape *shape, h5q_error *err);

/* The caller sets the address of a hard link, and the creation order. */
bool h5q_declare_link(h5q_workspace work, const h5q_new_link *given, h5q_link_message *message,
                      h5q_error *err);

/* Fill in the defaults. */
bool h5q_complete_list_settings(h5q_list_settings *settings, h5q_error *err);

/* The default chunk cache of every libhdf5 holds a chunk of this size. */
enum { H5Q_USUAL_CHUNK_BYTES = 1 << 20 };

/* Chunks of up to `most_bytes` that keep the order of a contiguous dataset. The rank is at least 1. */
void h5q_choose_chunks(const h5q_shape *shape, size_t element_size, size_t most_bytes, uint64_t *chunk_dims);

#endif
