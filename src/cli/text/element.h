/* What stored elements mean, whatever the notation. */
#ifndef H5Q_CLI_TEXT_ELEMENT_H
#define H5Q_CLI_TEXT_ELEMENT_H

#include "cli/text/text.h"
#include "core/type/compiled.h"

/* An integer, float, time, bitfield or enum. */
bool is_number(const h5q_type *type);

/* IEEE 754's binary16. */
bool is_half(const h5q_type *type);

size_t size_of_native(h5q_native native);

/* The C type that h5dump reads a number as: its `native`, except that a VAX float goes by its size, although
 * its least values need more. */
h5q_native native_in_dump(const h5q_type *type);

/* The enum of FALSE and TRUE in one byte, which is how h5py and others store a boolean. */
bool is_boolean(const h5q_type *type);

/* The length of a string of `size` bytes without its padding. */
size_t unpadded_length(const h5q_type *type, const uint8_t *bytes, size_t size);

/* As h5q_compile_type. */
h5q_compiled_type *must_compile(const h5q_type *type) __attribute__((returns_nonnull));

/* The members that lead to a part, such as "position.x" or "z.imag". Arrays and sequences add nothing. */
void append_part_path(text *out, const h5q_part *part);

#endif
