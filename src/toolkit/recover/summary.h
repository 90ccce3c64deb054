/* What is left of an object, in its owner's terms. */
#ifndef H5Q_TOOLKIT_RECOVER_SUMMARY_H
#define H5Q_TOOLKIT_RECOVER_SUMMARY_H

#include "toolkit/recover/inventory.h"

#define OBJECT_IS_LOST "it is lost"
#define LINKS_ARE_DAMAGED "the list of its members is damaged"

/* Such as "rows 0 to 41 of 64 are intact". A row is an index of the first dimension. Where that does not say
 * which values are lost, the first few lost boxes follow. `damage` has losses. */
void h5q_append_intact_values(h5q_textbuf *t, const h5q_shape *shape, const assessment *damage);

/* Such as "70 of 110 values were never written, and read as the fill value: [4:11,0:10]". */
void h5q_append_unwritten_values(h5q_textbuf *t, const h5q_shape *shape, const h5q_box_list *unwritten);

/* Whether the item is lost, or has lost values or links. */
bool h5q_has_summary(const inventory_item *it);

void h5q_append_item_summary(h5q_textbuf *t, const inventory *all, size_t index);

#endif
