/* Loading an object again after a writer has changed its file. A header never moves, but once its object is
 * deleted, or the file is written anew, another object may have its address. */
#include "core/model/derived_object.h"
#include "core/model/object.h"
#include "core/model/path.h"
#include "core/read/follow.h"
#include "core/type/convert.h"

h5q_object *h5q_remember_path(h5q_object *object, const h5q_file *from, uint64_t start, const char *path,
                              h5q_error *err) {
    if (!object || !object->array.space->store->is_live || object->info.file != from) return object;
    object->path_start = start;
    object->path = h5q_arena_copy(&object->arena, path, strlen(path), err);
    if (object->path) return object;
    h5q_close_object(object);
    return NULL;
}

static bool fail_as_gone(h5q_error *err) {
    return h5q_fail_because(h5q_clear(err), H5Q_IO, H5Q_CAUSE_FILE_CHANGED,
                            "the file changed while it was open: the object was deleted, moved or replaced");
}

static bool check_still_linked(const h5q_object *object, h5q_error *err) {
    if (!object->path) return true;
    h5q_location at = {h5q_retain_file(object->info.file), object->path_start};
    bool is_found = h5q_follow_path(&at, object->path, err);
    bool is_same = at.file == object->info.file && at.address == object->info.address;
    h5q_release_file(at.file);
    if (is_found ? !is_same : err->code == H5Q_NOT_FOUND) return fail_as_gone(err);
    return is_found;
}

/* Whether the two agree in all that no writer changes. */
static bool is_same_object(const h5q_object *a, const h5q_object *b) {
    if (a->info.kind != b->info.kind) return false;
    if (a->info.kind != H5Q_DATASET) return true;
    const h5q_array *x = &a->array, *y = &b->array;
    if (x->shape.rank != y->shape.rank || x->storage.layout != y->storage.layout ||
        x->type->size != y->type->size || x->storage.filter_count != y->storage.filter_count)
        return false;
    for (unsigned d = 0; d < x->shape.rank; d++)
        if (x->shape.max_dims[d] != y->shape.max_dims[d] ||
            (x->storage.chunk_dims && x->storage.chunk_dims[d] != y->storage.chunk_dims[d]))
            return false;
    return h5q_same_type(a->stored_type, b->stored_type);
}

h5q_object *h5q_reopen(const h5q_object *object, h5q_error *err) {
    h5q_file *file = object->info.file;
    if (h5q_is_live(&file->space)) file->set->reloads++;
    h5q_object *fresh = check_still_linked(object, err)
                            ? h5q_load_object(file, object->info.address, object->reader, err)
                            : NULL;
    if (!fresh) return NULL;
    /* A block of the header may have moved between two reads. */
    if (fresh->header.loss && !object->header.loss) *err = *fresh->header.loss;
    if (h5q_ok(err) && (is_same_object(object, fresh) || fail_as_gone(err))) return fresh;
    h5q_close_object(fresh);
    return NULL;
}

h5q_object *h5q_refresh(const h5q_object *object, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file *file = object->info.file;
    if (object->info.kind == H5Q_ATTRIBUTE)
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "an attribute is not refreshed, but opened again");
    if (!h5q_ok(err) || !h5q_check_is_stored(object, err) || !h5q_check_store(file->space.store, err))
        return NULL;

    h5q_object *fresh = NULL;
    h5q_tries tries = h5q_first_try(&file->space);
    do {
        h5q_close_object(fresh);
        fresh = h5q_reopen(object, err);
    } while (h5q_try_again(&tries, err));
    if (fresh) fresh->depth = object->depth;
    return object->path ? h5q_remember_path(fresh, file, object->path_start, object->path, err) : fresh;
}
