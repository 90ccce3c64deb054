/* How the releases of h5dump differ in their text. The printers read the fields of a `spelling`, and never
 * test a version number. */
#ifndef H5Q_CLI_DDL_SPELLINGS_H
#define H5Q_CLI_DDL_SPELLINGS_H

#include <stdbool.h>

/* Each set includes those before it. A float that has no name is described by its size and precision. */
typedef enum { C_FLOATS, HALF_FLOATS, ALL_SMALL_FLOATS } float_names;

/* Where XML says that its schema and DTD are. These are only names: nothing fetches them. */
typedef struct {
    const char *namespace_name, *schema_location, *schema, *dtd;
} xml_addresses;

typedef struct {
    const char *name; /* as --compat takes it */

    const char *sequence_end; /* what closes H5T_VLEN { */
    float_names named_floats;
    bool offset_is_number;      /* unallocated storage has the offset 2^64 - 1, not HADDR_UNDEF */
    bool default_fill_is_value; /* zeros, not H5D_FILL_VALUE_DEFAULT */
    bool virtual_has_filters;   /* a virtual dataset has FILTERS and ALLOCATION_TIME blocks */
    /* The target of an old-style reference goes by its path alone, not its file and path. An object's address
     * comes before that, and each object has a DATA block. */
    bool has_old_references;
    const xml_addresses *xml;
} spelling;

extern const spelling *const current_spelling;

/* NULL if there is none of that name. */
const spelling *find_spelling(const char *name);

#define SPELLING_NAMES "1.10, 1.14, 2.2 or classic"

#endif
