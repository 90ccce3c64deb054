/* A dataset or an attribute, as far as reading its values needs to know it. */
#ifndef H5Q_CORE_READ_ARRAY_H
#define H5Q_CORE_READ_ARRAY_H

#include "core/format/index/index.h"

#include <stdatomic.h>

typedef struct h5q_array h5q_array;

/* How an array reaches the other files that it names, and what they share. The model layer provides these. */
typedef struct {
    /* NULL with no error if the file or the dataset is missing. */
    const h5q_array *(*open_source)(const h5q_array *owner, const char *file, const char *dataset,
                                    h5q_error *err);
    void (*close_source)(const h5q_array *source);
    /* The same dataset as its file has it now; close it as a source. Fails with H5Q_CAUSE_FILE_CHANGED if it
     * is gone, or if another has taken its place. */
    const h5q_array *(*reopen)(const h5q_array *owner, h5q_error *err);
    h5q_store *(*open_raw)(const h5q_array *owner, const char *name, h5q_error *err);
    struct h5q_read_cache *(*read_cache)(const h5q_array *owner);
    uint64_t (*header_address)(const h5q_array *owner);
    /* The tag for a source's indirect elements, or 0 on failure. */
    unsigned (*tag_for)(const h5q_array *source, bool converts_sequences, h5q_error *err);
} h5q_external_files;

struct h5q_array {
    const h5q_address_space *space;
    const h5q_type *type;
    h5q_shape shape;
    h5q_storage storage;
    h5q_layout_message layout;
    h5q_chunk_grid grid;
    const struct h5q_resolved_mapping *resolved; /* of a virtual dataset */
    size_t resolved_count;
    const h5q_external_files *external_files;
    atomic_uint *warned; /* a bit for each h5q_warning_kind that has been raised */
    _Atomic(struct h5q_kept *) kept;
    bool is_gone;                            /* an editor made the object, and abandoned it */
    const struct h5q_derivation *derivation; /* NULL unless the elements are computed; see derived.h */
};

#endif
