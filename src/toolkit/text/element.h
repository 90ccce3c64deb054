/* What stored elements mean, whatever the notation. */
#ifndef H5Q_TOOLKIT_TEXT_ELEMENT_H
#define H5Q_TOOLKIT_TEXT_ELEMENT_H

#include "core/type/compiled.h"
#include "toolkit/text/text.h"

/* An integer, float, time, bitfield or enum. */
bool h5q_is_numeric(const h5q_type *type);

/* IEEE 754's binary16. */
bool h5q_is_half(const h5q_type *type);

size_t h5q_size_of_native(h5q_native native);

/* The C type that h5dump reads a number as: its `native`, except that a VAX float goes by its size, although
 * its least values need more. */
h5q_native h5q_native_in_dump(const h5q_type *type);

/* The enum of FALSE and TRUE in one byte, which is how h5py and others store a boolean. */
bool h5q_is_boolean(const h5q_type *type);

/* The members that lead to a part, such as "position.x" or "z.imag". Arrays and sequences add nothing. */
void h5q_append_part_path(h5q_textbuf *out, const h5q_part *part);

/* Find the member that a list such as "time,position.x" starts with, and return the length of its dotted
 * name, or 0. Names may hold commas and dots themselves, so the list cannot be split first; the longest match
 * wins. `found` gets the member's type, and its offset in the whole compound. */
size_t h5q_match_member(const h5q_type *compound, const char *list, h5q_member *found);

#endif
