#include "core/model/origins.h"

#include "core/format/indirect.h"

/* Under the lock. */
static unsigned add_origin(h5q_file_set *set, h5q_origin origin, h5q_error *err) {
    if (set->origins.count == H5Q_LARGEST_TAG)
        return h5q_fail(err, H5Q_LIMIT, H5Q_NO_ADDRESS,
                        "variable-length values or references come from more than %d sources",
                        H5Q_LARGEST_TAG);
    h5q_origin *added = h5q_vector_push(&set->origins, sizeof *added, err);
    if (!added) return 0;
    *added = origin;
    if (h5q_map_put(&set->tags, origin.file_number, origin.dataset, set->origins.count, err))
        return (unsigned)set->origins.count;
    set->origins.count--;
    return 0;
}

unsigned h5q_tag_for(h5q_file_set *set, h5q_origin origin, h5q_error *err) {
    h5q_take_lock(&set->lock);
    unsigned tag = (unsigned)h5q_map_get(&set->tags, origin.file_number, origin.dataset);
    if (!tag) tag = add_origin(set, origin, err);
    h5q_drop_lock(&set->lock);
    return tag;
}

h5q_file *h5q_open_origin(h5q_file_set *set, unsigned tag, h5q_origin *origin, h5q_error *err) {
    h5q_take_lock(&set->lock);
    bool is_known = tag > 0 && tag <= set->origins.count;
    if (is_known) *origin = ((const h5q_origin *)set->origins.items)[tag - 1];
    h5q_drop_lock(&set->lock);
    if (is_known) return h5q_file_numbered(set, origin->file_number, err);
    h5q_set_error(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "a value's heap index or address is too large");
    return NULL;
}
