/* The terms of --at, such as "lat=52,time=2020-01..2020-06", and the part of a view that they select. */
#ifndef H5Q_TOOLKIT_DECODE_AT_TERMS_H
#define H5Q_TOOLKIT_DECODE_AT_TERMS_H

#include "core/base/arena.h"
#include "toolkit/decode/cf/geography.h"
#include "toolkit/decode/coordinate_search.h"
#include "toolkit/decode/slice.h"

#define AT_NOTATION "NAME=VALUE or NAME=LOW..HIGH, with commas between"

typedef struct {
    const char *name, *value;
    h5q_arena *arena; /* keeps the term's text, and the lists of indices that come of it */

    /* What h5q_apply_at_terms took. The latitude of a place has that place, and its longitude nothing. */
    bool is_of_place;
    place_coordinates pair;
    place_match place;
    coordinate_match match;
} at_term;

/* Add the terms of `notation` to a vector of at_term. */
bool h5q_parse_at_terms(const char *notation, h5q_arena *arena, h5q_vector *terms, h5q_error *err);

/* Narrow `part` along dimensions that it has whole. Terms of one name take what any of them takes, and terms
 * of several names along one dimension what all of them take. A period of time that would leave more than
 * `most_dimensions` gives its first time. If the part then has a turn, it is one of the turned view. */
bool h5q_apply_at_terms(const data_view *view, at_term *terms, size_t count, unsigned most_dimensions,
                        slice *part, h5q_error *err);

#endif
