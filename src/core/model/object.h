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
    const h5q_type *stored_type; /* of a dataset, before h5q_interpret_times */
    h5q_header header;           /* empty for an attribute */
    h5q_group_info group_info;   /* of a group */
    bool name_is_utf8;           /* of an attribute */
    const h5q_object *reader;    /* the virtual dataset that this is open as a source of, or NULL */
    atomic_uint warned;          /* the array's, unless it shares its reader's */
    uint64_t nested_mappings;    /* of the virtual datasets that were opened under this source */
    atomic_uint other_handles;   /* from h5q_retain_object */
    const char *path;            /* that led to it from `path_start`; NULL unless its file follows a writer */
    uint64_t path_start;
    struct h5q_edited *edited; /* in a file under edit, with its other handles in a list; else NULL */
    h5q_object *previous_handle, *next_handle;
    unsigned depth; /* links opened from lists on the way here */
};

/* `reader` is as above. */
h5q_object *h5q_load_object(h5q_file *file, uint64_t address, const h5q_object *reader, h5q_error *err);
/* This starts at `group`, or at the root if that is NULL. */
h5q_object *h5q_load_path(h5q_file *file, const h5q_object *group, const char *path, const h5q_object *reader,
                          h5q_error *err);
/* For the editor, which has a header's settings and messages before the store does. */
h5q_object *h5q_load_from_messages(h5q_file *file, const h5q_header *settings, h5q_span messages,
                                   h5q_error *err);
/* The header as the file has it now. It is the object's own, unless the file changes; then it is read into
 * `arena`. */
bool h5q_current_header(const h5q_object *object, h5q_arena *arena, h5q_header *header, h5q_error *err);
h5q_object *h5q_load_attribute(h5q_file *file, uint64_t owner, const h5q_message *message, h5q_error *err);

/* reopen.c. Let an object of a file that follows a writer remember how it was reached, so that h5q_reopen can
 * tell whether it is still there. Takes the object, which may be NULL, and returns it or NULL. */
h5q_object *h5q_remember_path(h5q_object *object, const h5q_file *from, uint64_t start, const char *path,
                              h5q_error *err);
/* One try to load the object as its file has it now. */
h5q_object *h5q_reopen(const h5q_object *object, h5q_error *err);

/* Fail unless the object has values. */
bool h5q_check_is_array(const h5q_object *object, h5q_error *err);

/* In a file under edit, an address may be that of an object that has been deleted. */
bool h5q_check_is_not_deleted(const h5q_file *file, uint64_t address, h5q_error *err);

/* The maximum dimensions do not count. */
bool h5q_is_same_shape(const h5q_shape *a, const h5q_shape *b);

#endif
