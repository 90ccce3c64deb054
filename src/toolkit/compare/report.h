/* Differences as `h5quill diff` prints them: for people, or as JSON. */
#ifndef H5Q_TOOLKIT_COMPARE_REPORT_H
#define H5Q_TOOLKIT_COMPARE_REPORT_H

#include "h5quill_toolkit.h"
#include "toolkit/text/json/writer.h"

/* One or more whole lines. */
void h5q_append_difference(h5q_textbuf *t, bool has_colour, const h5q_difference *difference);

/* The first call on a new writer starts the document, whichever of the two it is. */
void h5q_write_difference(h5q_json *j, const h5q_difference *difference);
void h5q_end_differences(h5q_json *j, bool is_complete);

#endif
