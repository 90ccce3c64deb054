/* An open group, dataset, committed datatype or attribute. Only its atomics change once a caller has it. */
#ifndef H5Q_CORE_MODEL_OBJECT_H
#define H5Q_CORE_MODEL_OBJECT_H

#include "core/format/message/group_info.h"
#include "core/format/object_header.h"
#include "core/model/file.h"
#include "core/read/array.h"

struct h5q_object {
    h5q_array array; /* first, so that the read layer's pointer is the object's */
    h5q_info info;   /* holds a use of info.file */
    h5q_arena arena;
    h5q_header header;         /* empty for an attribute */
    h5q_group_info group_info; /* of a group */
    bool name_is_utf8;         /* of an attribute */
    const h5q_object *reader;  /* the virtual dataset that this is open as a source of, or NULL */
    atomic_uint warned;        /* the array's, unless it shares its reader's */
    uint64_t nested_mappings;  /* of the virtual datasets that were opened under this source */
    atomic_uint other_handles; /* from h5q_retain_object */
    unsigned depth;            /* links opened from lists on the way here */
};

/* `reader` is as above. */
h5q_object *h5q_load_object(h5q_file *file, uint64_t address, const h5q_object *reader, h5q_error *err);
h5q_object *h5q_load_path(h5q_file *file, const char *path, const h5q_object *reader, h5q_error *err);
h5q_object *h5q_load_attribute(h5q_file *file, uint64_t owner, const h5q_message *message, h5q_error *err);

/* Fail unless the object has values. */
bool h5q_check_is_array(const h5q_object *object, h5q_error *err);

#endif
