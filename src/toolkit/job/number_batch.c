#include "toolkit/job/number_batch.h"

#include "toolkit/text/json/string.h"

#include <float.h>
#include <math.h>

h5q_native h5q_batch_native(const h5q_type *type) {
    if (type->native >= H5Q_FLOAT32) return type->native;
    if (type->precision > 64) return H5Q_LONG_DOUBLE;
    return type->is_signed ? H5Q_INT64 : H5Q_UINT64;
}

/* h5q_convert is fast only towards a type's own native type, so narrow integers are widened here. */
#define LOAD_NARROW(narrow_type, wide)                                                                       \
    do {                                                                                                     \
        narrow_type narrow[BATCH];                                                                           \
        h5q_convert(type, values, stride, count, type->native, narrow, NULL);                                \
        for (size_t i = 0; i < count; i++) (wide)[i] = narrow[i];                                            \
    } while (0)

void h5q_load_batch(const h5q_type *type, const uint8_t *values, size_t stride, size_t count,
                    number_batch *out) {
    switch (type->native) {
    case H5Q_INT8: LOAD_NARROW(int8_t, out->signed_); break; // NOLINT(bugprone-signed-char-misuse)
    case H5Q_INT16: LOAD_NARROW(int16_t, out->signed_); break;
    case H5Q_INT32: LOAD_NARROW(int32_t, out->signed_); break;
    case H5Q_UINT8: LOAD_NARROW(uint8_t, out->unsigned_); break;
    case H5Q_UINT16: LOAD_NARROW(uint16_t, out->unsigned_); break;
    case H5Q_UINT32: LOAD_NARROW(uint32_t, out->unsigned_); break;
    default: h5q_convert(type, values, stride, count, h5q_batch_native(type), out, NULL);
    }
}

void h5q_append_real(h5q_textbuf *t, long double value, const h5q_type *type, bool as_json) {
    if (!h5q_text_make_room(t, SHORTEST_ROOM)) return;
    char *at = h5q_text_end(t);
    bool is_extended = type ? h5q_batch_native(type) == H5Q_LONG_DOUBLE
                            : fabsl(value) > DBL_MAX || (value != 0 && (double)value == 0);
    if (is_extended && isfinite(value)) {
        h5q_text_commit(t, h5q_put_shortest_long(at, value));
        return;
    }
    float_format format = type && !is_extended ? h5q_float_format_of(type) : DOUBLE_FORMAT;
    h5q_text_commit(t, (as_json ? h5q_put_json_float : h5q_put_shortest_as)(at, (double)value, format));
}
