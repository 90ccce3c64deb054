#include "core/model/attribute_times.h"

#include "core/model/object.h"
#include "core/type/packed_time.h"

#include <stdlib.h>

static bool is_pytables_class(const char *name) {
    static const char *const classes[] = {"TABLE", "ARRAY", "CARRAY", "EARRAY", "VLARRAY"};
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
        if (strcmp(name, classes[i]) == 0) return true;
    return false;
}

bool h5q_interpret_times(h5q_object *object, h5q_error *err) {
    h5q_clear(err);
    /* PyTables makes no virtual datasets, and their sources would have to be interpreted alike. */
    if (object->info.kind != H5Q_DATASET || object->info.storage->layout == H5Q_VIRTUAL ||
        !h5q_holds_long_time(object->info.type))
        return true;

    char *mark = h5q_read_string_attribute(object, "CLASS", err);
    if (err->code == H5Q_NOT_FOUND || err->code == H5Q_INVALID) h5q_clear(err);
    bool is_marked = mark && is_pytables_class(mark);
    free(mark);
    if (!is_marked) return h5q_ok(err);

    const h5q_type *type = h5q_with_packed_times(object->info.type, &object->arena, err);
    if (type) object->info.type = object->array.type = type;
    return type;
}
