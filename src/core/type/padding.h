/* The bits of a stored number that lie outside its precision. Converting the number drops them, but some
 * writers keep data there. None of these calls looks inside a sequence. */
#ifndef H5Q_CORE_TYPE_PADDING_H
#define H5Q_CORE_TYPE_PADDING_H

#include "h5quill.h"

/* Whether any number in the type has such bits. The x87 long double does not count: its writers store
 * whatever was in memory after it. */
bool h5q_has_padding(const h5q_type *type);

/* Whether those bits hold data in any of `count` elements that lie side by side. Zeros, the ones that the
 * type declares, and a sign that is extended are not data. */
bool h5q_padding_holds_data(const h5q_type *type, const uint8_t *elements, size_t count);

#define H5Q_PADDING_WARNING                                                                                  \
    "some numbers have data in the bits outside their precision, which their values leave out; "             \
    "`h5quill dump -b FILE -o OUT` with -d or -a, or a read as H5Q_RAW, gives the stored bytes"

#endif
