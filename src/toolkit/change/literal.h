/* The VALUE of `set`: a text, or a JSON number, boolean, string or list of those. */
#ifndef H5Q_TOOLKIT_CHANGE_LITERAL_H
#define H5Q_TOOLKIT_CHANGE_LITERAL_H

#include "core/base/arena.h"

typedef enum {
    H5Q_INTEGER_LITERAL,
    H5Q_REAL_LITERAL,
    H5Q_BOOLEAN_LITERAL,
    H5Q_TEXT_LITERAL
} h5q_literal_kind;

typedef struct {
    h5q_literal_kind kind; /* of all its items; integers among reals count as reals */
    unsigned rank;
    uint64_t dims[H5Q_MAX_RANK];
    h5q_vector
        items; /* of h5q_text, in row-major order: as typed, but a string without its quotes and escapes */
    h5q_arena arena;
} h5q_literal;

/* What is not JSON is one text. Fails for a list that is ragged or holds several kinds. Free the literal even
 * then. */
bool h5q_parse_literal(const char *text, h5q_literal *literal, h5q_error *err);
/* Make it that one text, whatever it holds. */
bool h5q_take_as_text(const char *text, h5q_literal *literal, h5q_error *err);
void h5q_free_literal(h5q_literal *literal);

#endif
