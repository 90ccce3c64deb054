/* h5q_repack with the further choices that h5repack has. */
#ifndef H5Q_TOOLKIT_COPY_REPACK_H
#define H5Q_TOOLKIT_COPY_REPACK_H

#include "core/write/writer.h"
#include "h5quill_toolkit.h"

/* Every field's default is zero. */
typedef struct {
    void *context;
    /* As in h5q_copy_settings. Storage that the dataset cannot have, or that it cannot be read or written
     * for, gives a warning, and the dataset keeps its own. */
    void (*choose_storage)(void *context, const h5q_info *dataset, h5q_storage *storage);
    bool (*inlines_dataset)(void *context, const h5q_info *dataset);
    bool (*keeps_link)(void *context, const h5q_object *group, const char *name);
    bool expands_links; /* soft and external ones, into hard links, unless they lead nowhere */
    bool makes_attributes_native, makes_datasets_native;
    bool keeps_file_names; /* as in h5q_copy_options */
    bool trusts_chunks;    /* as in h5q_copy_settings */
    bool may_round;        /* values, as a scale-offset or ZFP filter is set to */

    const h5q_file_layout *layout; /* NULL for one like the source's */
    h5q_span user_block;           /* in place of the source's, unless it is empty */
} h5q_repack_extras;

bool h5q_repack_with(h5q_file *source, const char *target, const h5q_repack_options *options,
                     const h5q_repack_extras *extras, h5q_error *err);

#endif
