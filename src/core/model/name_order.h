/* Sorting the entries of a list by name. */
#ifndef H5Q_CORE_MODEL_NAME_ORDER_H
#define H5Q_CORE_MODEL_NAME_ORDER_H

#include "core/format/entries.h"

/* In the order of strcmp. Entries of one name keep their order. False if memory ran out. */
bool h5q_sort_by_name(h5q_item *items, size_t count, h5q_error *err);

#endif
