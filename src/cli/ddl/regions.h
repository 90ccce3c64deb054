/* Stored selections as lists of blocks, whichever way the file stores them. */
#ifndef H5Q_CLI_DDL_REGIONS_H
#define H5Q_CLI_DDL_REGIONS_H

#include "h5quill.h"

/* The number of points or blocks. 0 for all, none and an unlimited selection, which have no such list. */
uint64_t region_item_count(const h5q_region *region);

/* One point or block of the list, as a range for each dimension. */
void region_item(const h5q_region *region, uint64_t index, h5q_range *ranges);

/* Whether the selection is a regular pattern, though it may be stored block by block; if so, its ranges. */
bool region_as_pattern(const h5q_region *region, h5q_range *ranges);

#endif
