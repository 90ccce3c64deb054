/* Types and shapes in a few words. Names from the file are made printable. */
#ifndef H5Q_TOOLKIT_TEXT_TYPE_SUMMARY_H
#define H5Q_TOOLKIT_TEXT_TYPE_SUMMARY_H

#include "h5quill.h"
#include "toolkit/text/text.h"

/* Such as "float32", "int16be", "string(8)", "uint8[3]", "list<int32>" or "{x: float64, ok: bool}". */
void h5q_append_type_summary(h5q_textbuf *t, const h5q_type *type);
/* The same, but with "compound(2)" and "enum(3)" in place of members. */
void h5q_append_brief_type(h5q_textbuf *t, const h5q_type *type);

/* Such as "20x30", "scalar" or "null". */
void h5q_append_shape_summary(h5q_textbuf *t, const h5q_shape *shape);
void h5q_append_dims(h5q_textbuf *t, const uint64_t *dims, unsigned rank);

#endif
