/* The commonest conversions: from adjacent C numbers to others that can hold them, by C's own casts. */
#ifndef H5Q_CORE_TYPE_NATIVE_CAST_H
#define H5Q_CORE_TYPE_NATIVE_CAST_H

#include "h5quill.h"

/* False if some value may be out of range. `out` is then undefined, and the caller takes a way that clamps.
 */
bool h5q_cast_natives(h5q_native from, const uint8_t *in, h5q_native to, uint8_t *out, size_t count);

#endif
