/* What is left of an object, in its owner's terms. */
#ifndef H5Q_RECOVER_SUMMARY_H
#define H5Q_RECOVER_SUMMARY_H

#include "recover/inventory.h"

/* Whether the item is lost, or has lost values or links. */
bool has_summary(const inventory_item *it);

/* Such as "rows 0 to 41 of 64 are intact". A row is an index of the first dimension. */
void append_item_summary(text *t, const inventory *all, size_t index);

#endif
