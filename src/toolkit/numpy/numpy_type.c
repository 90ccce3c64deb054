/* h5q_numpy_type_of: the one mapping from datatypes to NumPy's numbers, for Python and for .npy files. */
#include "h5quill_toolkit.h"

#include <float.h>
#include <string.h>

typedef struct {
    size_t size;
    unsigned mantissa_bits;
    int64_t least_exponent, greatest_exponent; /* as numpy.finfo has them */
} float_format;

/* The x87 format stores its leading bit, and HDF5 counts that with the mantissa. */
enum { LONG_DOUBLE_MANTISSA = LDBL_MANT_DIG == 64 ? 64 : LDBL_MANT_DIG - 1 };

static const float_format float_formats[] = {
    {2, 10, -14, 16},
    {sizeof(float), FLT_MANT_DIG - 1, FLT_MIN_EXP - 1, FLT_MAX_EXP},
    {sizeof(double), DBL_MANT_DIG - 1, DBL_MIN_EXP - 1, DBL_MAX_EXP},
    {sizeof(long double), LONG_DOUBLE_MANTISSA, LDBL_MIN_EXP - 1, LDBL_MAX_EXP}};

/* The smallest format that is no smaller than the type, and has its range and precision. */
static size_t float_size(const h5q_type *type) {
    if (type->exponent_bits > 32) return 0;
    int64_t bias = type->exponent_bias;
    int64_t greatest_exponent = ((int64_t)1 << type->exponent_bits) - 1 - bias;
    for (size_t i = 0; i < sizeof float_formats / sizeof *float_formats; i++) {
        const float_format *format = &float_formats[i];
        bool has_range = format->least_exponent <= 1 - bias && greatest_exponent <= format->greatest_exponent;
        if (has_range && format->size >= type->size && format->mantissa_bits >= type->mantissa_bits)
            return format->size;
    }
    return 0;
}

static h5q_numpy_type integer_type(const h5q_type *type) {
    size_t size = 1;
    while (size < type->size && size < sizeof(uint64_t)) size *= 2;
    return (h5q_numpy_type){type->is_signed ? 'i' : 'u', type->precision <= 64 ? size : 0, type->order};
}

static bool has_member(const h5q_type *type, const char *name, int64_t value) {
    for (const h5q_member *member = type->members; member < type->members + type->member_count; member++) {
        int64_t stored;
        if (strcmp(member->name, name) == 0)
            return h5q_convert(type->base, member->value, type->size, 1, H5Q_INT64, &stored, NULL) ==
                       H5Q_OK &&
                   stored == value;
    }
    return false;
}

/* NumPy has no complex number of 16-bit floats. */
static h5q_numpy_type complex_type(const h5q_type *half, size_t half_size) {
    if (half->type_class != H5Q_FLOAT || half_size == 2) return (h5q_numpy_type){0};
    return (h5q_numpy_type){'c', 2 * half_size, half->order};
}

/* h5py stores a complex number as a compound of "r" and "i". */
static h5q_numpy_type compound_type(const h5q_type *type) {
    const h5q_member *members = type->members;
    if (type->member_count != 2 || strcmp(members[0].name, "r") != 0 || strcmp(members[1].name, "i") != 0)
        return (h5q_numpy_type){0};
    const h5q_type *real = members[0].type, *imaginary = members[1].type;
    bool are_alike = real->type_class == imaginary->type_class && real->order == imaginary->order &&
                     real->native == imaginary->native && float_size(real) == float_size(imaginary);
    return are_alike ? complex_type(real, float_size(real)) : (h5q_numpy_type){0};
}

h5q_numpy_type h5q_numpy_type_of(const h5q_type *type) {
    switch (type->type_class) {
    case H5Q_INTEGER:
    case H5Q_BITFIELD:
    case H5Q_TIME: return integer_type(type);
    case H5Q_FLOAT: return (h5q_numpy_type){'f', float_size(type), type->order};
    case H5Q_ENUM:
        if (type->member_count == 2 && has_member(type, "FALSE", 0) && has_member(type, "TRUE", 1))
            return (h5q_numpy_type){'b', 1, type->order};
        return integer_type(type->base);
    case H5Q_COMPOUND: return compound_type(type);
    case H5Q_COMPLEX:
        /* h5py rounds quadruple precision to a long double here, though it refuses such a float by itself. */
        if (type->base->size == sizeof(long double)) return complex_type(type->base, sizeof(long double));
        return complex_type(type->base, float_size(type->base));
    default: return (h5q_numpy_type){0};
    }
}
