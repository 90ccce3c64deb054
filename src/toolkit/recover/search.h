/* Searching a file for the objects that its root no longer leads to.
 *
 * Deleting an object leaves its header as it was, so a header alone does not show that it belongs to the
 * file. The search therefore looks for the groups' surviving links, and takes an object that nothing
 * lists only while some group's links are still unknown. */
#ifndef H5Q_TOOLKIT_RECOVER_SEARCH_H
#define H5Q_TOOLKIT_RECOVER_SEARCH_H

#include "toolkit/recover/inventory.h"

/* Add what is found to the inventory, under a folder named lost+found. `marks` are those of the whole file if
 * they have been found already, else NULL. It reads little unless something may be hidden. */
bool h5q_search_file(inventory *all, const h5q_vector *marks);

#endif
