#include "cli/ddl/property_names.h"

const char *const fill_time_names[] = {[H5Q_FILL_ON_ALLOCATION] = "H5D_FILL_TIME_ALLOC",
                                       [H5Q_FILL_NEVER] = "H5D_FILL_TIME_NEVER",
                                       [H5Q_FILL_IF_SET] = "H5D_FILL_TIME_IFSET"};
const char *const allocation_names[] = {[H5Q_ALLOCATE_EARLY] = "H5D_ALLOC_TIME_EARLY",
                                        [H5Q_ALLOCATE_LATE] = "H5D_ALLOC_TIME_LATE",
                                        [H5Q_ALLOCATE_BY_CHUNK] = "H5D_ALLOC_TIME_INCR"};
