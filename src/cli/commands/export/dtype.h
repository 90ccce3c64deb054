/* NumPy's counterpart of an HDF5 datatype: packed, and in this machine's byte order. */
#ifndef H5Q_CLI_COMMANDS_EXPORT_DTYPE_H
#define H5Q_CLI_COMMANDS_EXPORT_DTYPE_H

#include "toolkit/text/json/value.h"

#include "core/type/compiled.h"

typedef struct {
    const h5q_compiled_type *stored;
    struct dtype_part *parts; /* one for each stored part */
    uint64_t size;            /* in NumPy, once size_dtype has set it */
    const char *time_unit;    /* if not NULL, the integers are datetime64 of this unit */
} dtype;

/* The type must hold no sequence, which NumPy could only pickle. A string of fixed length is bytes,
 * unless it `is_text`. */
dtype new_dtype(const h5q_compiled_type *stored, bool is_text);
void free_dtype(dtype *d);

/* Whether its size depends on the strings that it holds. */
bool needs_measuring(const dtype *d);
/* Widen the strings of `d` to hold those of an element. Several threads may. p->out is scratch. */
void measure_element(const dtype *d, h5q_json_printer *p, const uint8_t *element);
/* Settle the sizes, once all elements are measured. */
void size_dtype(dtype *d);

/* As the "descr" of a .npy header; without the dimensions of an array, which append_array_dims gives. */
void append_descr(h5q_textbuf *out, const dtype *d);
void append_array_dims(h5q_textbuf *out, const h5q_type *type);
/* As one item in the list of a record's fields. */
void append_field_descr(h5q_textbuf *out, const char *name, const dtype *d);

/* Whether h5q_convert to the type's `native` is all that it takes. */
bool is_plain_dtype(const dtype *d);
/* Fill `d->size` bytes. False if a value is lost; p->error then says why. p->out is scratch. */
bool pack_element(const dtype *d, h5q_json_printer *p, const uint8_t *element, uint8_t *out);
/* What stands for a lost element: NaN, empty text, and else the fill value, which may be NULL. */
void pack_lost(const dtype *d, const uint8_t *fill, uint8_t *out);

#endif
