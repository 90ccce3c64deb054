/* The shapes that a number's cell can take. With its digits in twelve bytes, one byte shuffle by the right
 * mask spells any number, so a run of them needs no branch. */
#ifndef H5Q_CLI_TEXT_NUMBER_SHUFFLE_MASKS_H
#define H5Q_CLI_TEXT_NUMBER_SHUFFLE_MASKS_H

#include <stdint.h>

typedef struct {
    uint8_t source[16];  /* for each character, the digit that it shows, or 0x80 for none */
    uint8_t literal[16]; /* what is added to that; the last byte, which no cell reaches, is the length */
} shuffle_mask;

enum {
    INTEGER_DIGITS = 12,
    FLOAT_DIGITS = 6,
    /* A float's form is its exponent plus 4 where %g uses no exponent, and otherwise one of these. */
    FORM_PLUS_2 = 10,
    FORM_MINUS_2,
    FORM_PLUS_3,
    FORM_MINUS_3,
    FLOAT_FORMS
};

/* Indexed by the number of digits less one, then the sign. The digits end at byte 11. */
const shuffle_mask *get_integer_masks(void);
/* Indexed by the form, the number of digits less one, then the sign. The digits are bytes 2 to 7, and those
 * of the exponent end at byte 11. */
const shuffle_mask *get_float_masks(void);

#endif
