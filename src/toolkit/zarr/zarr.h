/* What the parts of h5q_zarr_references share. A "key" is the name of one object in a store of Zarr's version
 * 2, such as "sst/.zarray" or "sst/0.3". Its reference is either its contents, or a URL, an offset and a
 * size. */
#ifndef H5Q_TOOLKIT_ZARR_ZARR_H
#define H5Q_TOOLKIT_ZARR_ZARR_H

#include "h5quill_toolkit.h"
#include "toolkit/decode/netcdf/model.h"
#include "toolkit/job/progress.h"
#include "toolkit/text/json/writer.h"

typedef struct {
    h5q_file *file;
    const h5q_zarr_options *options;
    h5q_json json; /* inside the object "refs" */
    char *url;
    h5q_textbuf quoted_url; /* as a JSON string */
    h5q_textbuf key;        /* of the group or array at hand, with its last slash; see h5q_zarr_key */
    size_t key_length;      /* of that */
    h5q_progress progress;
    h5q_error *err;
} h5q_zarr_store;

/* The key of a member of the group or array at hand. It lasts until the next call. */
static inline const char *h5q_zarr_key(h5q_zarr_store *store, const char *member) {
    store->key.size = store->key_length;
    h5q_text_add(&store->key, member);
    return h5q_text_string(&store->key);
}

/* A variable as an array of Zarr. */
typedef struct {
    const netcdf_variable *variable;
    const h5q_object *dataset;
    const h5q_info *info;
    uint64_t dims[H5Q_MAX_RANK], chunk_dims[H5Q_MAX_RANK];
    bool is_inlined;     /* as one chunk, whose filters are ours and not the dataset's */
    bool has_other_fill; /* Zarr would fill a missing chunk with another value than HDF5 does */
} h5q_zarr_array;

/* ---- metadata.c: each of these writes one value of `json` ---- */

bool h5q_put_zarr_dtype(h5q_json *json, const char *key, const h5q_type *type, h5q_error *err);
bool h5q_put_zarr_filters(h5q_json *json, const h5q_zarr_array *array, h5q_error *err);
/* It also sets `has_other_fill`. */
void h5q_put_zarr_fill(h5q_json *json, h5q_zarr_array *array);
/* A member for each attribute that is no bookkeeping. */
bool h5q_put_zarr_attributes(h5q_json *json, const h5q_object *owner, h5q_error *err);

/* ---- chunks.c ---- */

enum { H5Q_ZARR_INLINE_LEVEL = 6 }; /* of zlib, for an array that is inlined */

/* Choose `is_inlined` and the shapes. */
void h5q_plan_zarr_array(const h5q_zarr_store *store, h5q_zarr_array *array);
bool h5q_put_zarr_chunks(h5q_zarr_store *store, const h5q_zarr_array *array);

#endif
