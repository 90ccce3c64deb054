/* The words that DDL has for datatypes. Each is written here once, for printing and for parsing. */
#ifndef H5Q_CLI_DDL_TYPE_NAMES_H
#define H5Q_CLI_DDL_TYPE_NAMES_H

#include "h5quill.h"

/* One of HDF5's predefined number types. An integer or a bitfield uses all its bits. A float has its mantissa
 * at bit 0, with an implied leading bit, then its exponent, then its sign. */
typedef struct {
    const char *name;
    h5q_class type_class; /* for H5Q_COMPLEX, the rest describes each of its two floats */
    unsigned size;
    h5q_byte_order order;
    bool is_signed; /* integers only */
    unsigned exponent_bits, mantissa_bits, exponent_bias;
} predefined_type;

/* A row whose name is NULL ends the table. */
extern const predefined_type predefined_types[];

/* Such as "H5T_STD_I32LE", or NULL if the type is not predefined. */
const char *predefined_name(const h5q_type *type);

extern const char *const padding_names[H5Q_SPACE_PADDED + 1];
extern const char *const character_set_names[2]; /* by `is_utf8` */
extern const char *const reference_names[H5Q_ANY_REF + 1];

/* Whether the type is or contains a time, whose values h5dump does not print. */
bool holds_time(const h5q_type *type);

/* The size that libhdf5 reports for a type, which is that in its memory, where a string is a pointer. */
uint64_t size_in_memory(const h5q_type *type);

#endif
