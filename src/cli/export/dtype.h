/* NumPy's counterpart of an HDF5 datatype: packed, and in this machine's byte order. */
#ifndef H5Q_CLI_EXPORT_DTYPE_H
#define H5Q_CLI_EXPORT_DTYPE_H

#include "text/json/value.h"

#include <stdatomic.h>

/* Each is NumPy's letter for it, but for the last two. */
typedef enum {
    DTYPE_BOOLEAN = 'b',
    DTYPE_SIGNED = 'i',
    DTYPE_UNSIGNED = 'u',
    DTYPE_FLOAT = 'f',
    DTYPE_COMPLEX = 'c',
    DTYPE_BYTES = 'S',
    DTYPE_UNICODE = 'U',
    DTYPE_VOID = 'V',
    DTYPE_RECORD,
    DTYPE_ARRAY
} dtype_kind;

typedef struct dtype dtype;

struct dtype {
    dtype_kind kind;
    const h5q_type *type;
    const char *name;  /* of a field */
    size_t offset;     /* in the stored parent */
    uint64_t size;     /* in NumPy, once set by size_dtype */
    size_t part_count; /* a record's fields, a complex number's halves or an array's base */
    dtype *parts;
    json_plan *spelling;   /* of a DTYPE_UNICODE */
    atomic_size_t longest; /* the same: its characters, as measure_element finds them */
};

/* False if the type holds a sequence, which NumPy could only pickle. Call free_dtype either way. */
bool compile_dtype(dtype *d, const h5q_type *type);
void free_dtype(dtype *d);

/* Widen the strings of `d` to hold those of an element. Several threads may. p->out is scratch. */
void measure_element(dtype *d, json_printer *p, const uint8_t *element);
/* Settle the sizes, once all elements are measured. */
uint64_t size_dtype(dtype *d);

/* As the "descr" of a .npy header; without the dimensions of an array, which append_array_dims gives. */
void append_descr(text *out, const dtype *d);
void append_array_dims(text *out, const h5q_type *type);

/* Whether h5q_convert to the type's `native` is all that it takes. */
bool is_plain_dtype(const dtype *d);
/* Fill `d->size` bytes. False if a value is lost; p->error then says why. p->out is scratch. */
bool pack_element(const dtype *d, json_printer *p, const uint8_t *element, uint8_t *out);
/* What stands for a lost element: NaN, empty text, and else the fill value, which may be NULL. */
void pack_lost(const dtype *d, const uint8_t *fill, uint8_t *out);

#endif
