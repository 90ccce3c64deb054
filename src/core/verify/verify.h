/* The state of one h5q_verify, and its parts. Each part fails only if verifying cannot go on. */
#ifndef H5Q_CORE_VERIFY_VERIFY_H
#define H5Q_CORE_VERIFY_VERIFY_H

#include "core/model/object.h"
#include "core/type/compiled.h"

typedef struct {
    const h5q_object *object;
    h5q_verifier verifier;
    h5q_error *err;
} h5q_verification;

typedef enum { H5Q_FAULT, H5Q_DANGLING } h5q_severity;

/* Tell the caller of a loss, or of a cause that concerns no particular values. */
bool h5q_tell_loss(const h5q_verification *verification, h5q_severity severity, const h5q_loss *loss);
bool h5q_tell_cause(const h5q_verification *verification, h5q_severity severity, const h5q_error *cause);
bool h5q_tell_damage(const h5q_verification *verification, const h5q_damage *damage);
bool h5q_tell_progress(const h5q_verification *verification, uint64_t stored_bytes);

/* The part of h5q_verify that reads no values and opens no other file. The first fault fails it. */
h5q_status h5q_verify_structures(const h5q_object *object);

/* values.c: the values that an array stores. */
bool h5q_verify_values(const h5q_verification *verification);
/* sources.c: the other datasets and files that hold an array's values. */
bool h5q_verify_mappings(const h5q_verification *verification);
bool h5q_verify_raw_files(const h5q_verification *verification);

/* targets.c: what elements point at. Set `array`, and zero the rest. For one thread at a time. */
typedef struct {
    const h5q_object *array;
    h5q_heap *heap;
    h5q_compiled_type *compiled;
    h5q_map found;  /* the addresses of objects that references have led to */
    h5q_error gone; /* the first reference of the present element that dangles */
} h5q_targets;

/* Fail if the element is damaged. */
bool h5q_verify_targets(h5q_targets *t, const uint8_t *element, h5q_error *err);
void h5q_free_targets(h5q_targets *t);

#endif
