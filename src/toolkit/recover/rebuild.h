/* Writing the objects of an inventory to a new file. */
#ifndef H5Q_TOOLKIT_RECOVER_REBUILD_H
#define H5Q_TOOLKIT_RECOVER_REBUILD_H

#include "toolkit/copy/target.h"
#include "toolkit/recover/inventory.h"
#include "toolkit/recover/remarks.h"

/* The inventory must have been assessed. Losses become remarks, and the report gains its counts of objects.
 * A failure goes to the inventory's `err` if it is one of reading, and otherwise to `err`. */
bool h5q_rebuild_file(inventory *all, h5q_target *target, h5q_remarks *remarks, h5q_recovery_report *report,
                      h5q_error *err);

#endif
