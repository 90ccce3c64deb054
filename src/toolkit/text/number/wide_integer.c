#include "toolkit/text/number/wide_integer.h"

#include "toolkit/text/number/integer.h"

enum { BASE = 100000000, BITS_PER_LIMB = 26 };

typedef struct {
    uint32_t limbs[WIDEST_INTEGER / BITS_PER_LIMB + 1]; /* of eight digits, the least significant first */
    size_t count;
} decimal;

static void multiply_and_add(decimal *d, uint32_t factor, uint32_t carry) {
    for (size_t i = 0; i < d->count; i++, carry /= BASE) {
        carry += d->limbs[i] * factor;
        d->limbs[i] = carry % BASE;
    }
    if (carry) d->limbs[d->count++] = carry;
}

static bool bit_at(const h5q_type *type, const uint8_t *element, unsigned index) {
    size_t position = (size_t)type->bit_offset + index, byte = position / 8;
    return element[type->order == H5Q_BIG_ENDIAN ? type->size - 1 - byte : byte] >> position % 8 & 1;
}

void h5q_append_wide_integer(h5q_textbuf *t, const h5q_type *type, const uint8_t *element) {
    bool is_negative = type->is_signed && bit_at(type, element, type->precision - 1);
    decimal d = {.count = 1};
    for (unsigned i = type->precision; i--;) multiply_and_add(&d, 2, bit_at(type, element, i) != is_negative);
    multiply_and_add(&d, 1, is_negative);
    if (is_negative) h5q_text_char(t, '-');
    h5q_text_unsigned(t, d.limbs[--d.count]);
    while (d.count && h5q_text_make_room(t, INTEGER_ROOM))
        h5q_text_commit(t, put_eight(h5q_text_end(t), d.limbs[--d.count]));
}
