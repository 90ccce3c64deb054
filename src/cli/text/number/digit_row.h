/* All the digits of a 64-bit number, from which its text is then cut. A batch of numbers is spelled in one
 * loop and cut in another, so that the first can use vectors, and no digit is read while its store is under
 * way. */
#ifndef H5Q_CLI_TEXT_NUMBER_DIGIT_ROW_H
#define H5Q_CLI_TEXT_NUMBER_DIGIT_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ROW_DIGITS = 24, ROWS_AT_ONCE = 64 };

/* The digits with leading zeros. The second half lets ROW_DIGITS bytes be moved from any digit on. */
typedef char digit_row[2 * ROW_DIGITS];

/* For `count` values, up to ROWS_AT_ONCE. All that many rows may be written to. */
void spell_rows(const uint64_t *values, size_t count, digit_row *rows);
/* False on a machine with neither AVX2 nor NEON. */
bool spell_rows_with_vectors(const uint64_t *values, size_t count, digit_row *rows);

#endif
