/* The part of a dataset that -s, -S, -c and -k, or brackets after its path, ask for. */
#ifndef H5Q_CLI_DDL_SUBSET_H
#define H5Q_CLI_DDL_SUBSET_H

#include "h5quill.h"

typedef struct {
    unsigned count; /* 0 if the list was left out */
    uint64_t numbers[H5Q_MAX_RANK];
} number_list;

typedef enum { SUBSET_START, SUBSET_STRIDE, SUBSET_COUNT, SUBSET_BLOCK, SUBSET_PARTS } subset_part;

typedef struct {
    number_list parts[SUBSET_PARTS];
} subset;

/* Whole numbers with commas or spaces between them, in the first `size` bytes of `words`. */
bool parse_number_list(const char *words, size_t size, number_list *list);
/* What follows the bracket: "START;STRIDE;COUNT;BLOCK]", of which any part may be empty or absent. */
bool parse_compact_subset(const char *words, subset *s);

/* Give each part a number for every dimension. False if a list has another length, or blocks overlap. */
bool complete_subset(const subset *given, const h5q_shape *shape, subset *complete, h5q_error *error);
void ranges_of(const subset *complete, h5q_range *ranges);

bool selects_nothing(const h5q_range *ranges, unsigned rank);
/* For ranges that select something. False if they reach outside the shape. */
bool check_bounds(const h5q_range *ranges, const h5q_shape *shape, h5q_error *error);

#endif
