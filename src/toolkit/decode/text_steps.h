/* Steps for views of strings. */
#ifndef H5Q_TOOLKIT_DECODE_TEXT_STEPS_H
#define H5Q_TOOLKIT_DECODE_TEXT_STEPS_H

#include "toolkit/decode/convention.h"

/* A character of four bytes in UTF-8 takes four in UTF-16 too, and no smaller encoding has one. */
enum { UTF8_FOR_UTF16_UNIT = 3 };

/* Turn strings of a fixed length, in an encoding that iconv knows, into UTF-8. `unit` is the size of the
 * encoding's smallest character. The name must outlive the view, and must not come from a file. */
bool h5q_add_utf8_step(data_view *view, const char *encoding, size_t unit, h5q_error *err);

/* Flag the strings that equal one of `marks`, which must outlive the view, as missing. */
bool h5q_add_text_marker_step(data_view *view, const char *const *marks, size_t count, h5q_error *err);

#endif
