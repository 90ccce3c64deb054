/* The caller's datatypes, checked and kept. The one-pass writer and the editor share this. */
#ifndef H5Q_CORE_WRITE_TYPES_H
#define H5Q_CORE_WRITE_TYPES_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "core/format/encoding.h"
#include "h5quill_write.h"

/* Where a declaration is worked on. */
typedef struct {
    h5q_arena *arena; /* takes the copies */
    h5q_image
        *scratch; /* is overwritten; it has the file's sizes of offsets and lengths, and the call's error */
} h5q_workspace;

/* One for all the uses of a datatype. */
typedef struct {
    const h5q_type *given;  /* how the caller lays out elements; only its sizes and offsets may be used */
    const h5q_type *stored; /* how the file does; its `indirect` can be trusted */
    h5q_span key, message;  /* the encodings of `given` and of `stored` */
} h5q_declared_type;

/* `known` holds the types that were declared before, and must not outlive the arena. */
const h5q_declared_type *h5q_declare_type(h5q_workspace work, h5q_map *known, const h5q_type *given,
                                          h5q_error *err);

static inline bool h5q_type_is_variable(const h5q_type *type) {
    return type->type_class == H5Q_SEQUENCE || (type->type_class == H5Q_STRING && type->is_variable);
}

/* Fail if an element of a variable or reference type is smaller than in any file, and so than a handle. */
bool h5q_check_handle_room(const h5q_type *type, h5q_error *err);

/* A copy in the arena; NULL for NULL. */
static inline void *h5q_keep(h5q_arena *arena, const void *bytes, size_t size, h5q_error *err) {
    return bytes ? h5q_arena_copy(arena, bytes, size, err) : NULL;
}

static inline const char *h5q_keep_string(h5q_arena *arena, const char *text, h5q_error *err) {
    return text ? h5q_keep(arena, text, strlen(text), err) : NULL;
}

#endif
