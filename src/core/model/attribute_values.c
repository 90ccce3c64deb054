/* The public calls that read an attribute of one number or one string. */
#include "core/model/object.h"
#include "core/type/number.h"
#include "core/type/unpadded.h"

#include <inttypes.h>
#include <stdlib.h>

/* Many writers store one value as an array of one element rather than a scalar, so any shape will do. */
static h5q_object *open_single(const h5q_object *owner, const char *name, h5q_error *err) {
    h5q_object *attribute = h5q_open_attribute(owner, name, err);
    if (!attribute || attribute->info.shape->elements == 1) return attribute;
    h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the attribute \"%s\" holds %" PRIu64 " values, not one",
                  name, attribute->info.shape->elements);
    h5q_close_object(attribute);
    return NULL;
}

h5q_status h5q_read_number_attribute(const h5q_object *owner, const char *name, h5q_native as, void *value,
                                     h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_object *attribute = open_single(owner, name, err);
    if (!attribute) return err->code;
    if (!h5q_native_type(as))
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the target is not a number type");
    else if (!h5q_is_number(attribute->info.type))
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the attribute \"%s\" is not a number", name);
    else
        h5q_read(attribute, NULL, as, value, h5q_native_type(as)->size, err);
    h5q_close_object(attribute);
    return err->code;
}

static char *copy_string(const h5q_object *attribute, h5q_error *err) {
    const h5q_type *type = attribute->info.type;
    const void *bytes = attribute->array.layout.compact;
    size_t size = type->size;
    h5q_heap *heap = type->is_variable ? h5q_open_heap(attribute->info.file, err) : NULL;
    if (heap) h5q_fetch(heap, attribute, type, attribute->array.layout.compact, &bytes, &size, err);
    size_t length = h5q_unpadded_length(type, bytes, h5q_ok(err) ? size : 0);
    char *string = h5q_ok(err) ? h5q_alloc_zeroed(length + 1, 1, err) : NULL;
    if (string && length) memcpy(string, bytes, length);
    h5q_close_heap(heap);
    return string;
}

char *h5q_read_string_attribute(const h5q_object *owner, const char *name, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_object *attribute = open_single(owner, name, err);
    if (!attribute) return NULL;
    char *string = NULL;
    if (attribute->info.type->type_class == H5Q_STRING)
        string = copy_string(attribute, err);
    else
        h5q_set_error(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the attribute \"%s\" is not a string", name);
    h5q_close_object(attribute);
    return string;
}
