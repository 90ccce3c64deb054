/* The objects of a damaged file: those that its root still leads to, and those that a search has added. */
#ifndef H5Q_TOOLKIT_RECOVER_INVENTORY_H
#define H5Q_TOOLKIT_RECOVER_INVENTORY_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "toolkit/recover/assess.h"
#include "toolkit/recover/names.h"
#include "toolkit/text/text.h"

enum { ROOT_ITEM = 0 };
#define NO_ITEM SIZE_MAX

typedef enum {
    ITEM_OBJECT,
    ITEM_LOST,    /* a hard link leads to it, but it does not open */
    ITEM_FOLDER,  /* a group that is made to hold what was found */
    ITEM_LINK,    /* a further link that was found: a soft or external one, or a second name */
    ITEM_LEFT_OUT /* the search found it, and then that it was deleted or is empty */
} item_role;

/* The evidence that an object was part of the file, from the strongest to the weakest. */
typedef enum {
    LIVE,    /* the root leads to it */
    LINKED,  /* what remains of a group's index lists it */
    UNLINKED /* no index does, so it may have been deleted */
} standing;

typedef struct {
    item_role role;
    standing standing;
    h5q_kind kind;  /* of an object */
    h5q_entry link; /* the one by which it was met first */
    size_t parent;
    bool is_found;          /* the search made that link */
    bool has_damaged_links; /* of a group that opens */
    bool is_overwritten;    /* something else has taken the space of its values */
    size_t folder;          /* the one that holds what was found of its links, or 0 */
    assessment *damage;     /* of a dataset that cannot be copied as it is, else NULL */
} inventory_item;

typedef struct {
    h5q_file *file;
    h5q_vector items; /* a parent comes before its children */
    h5q_map places;   /* from an address to its item's index plus 1 */
    h5q_map disowned; /* links that are not followed; see names.h */
    h5q_arena names;
    assessor assessor;
    size_t left_out; /* objects that the search found, and took for deleted */
} inventory;

/* Start with all that the root leads to. Like all that follow, this fails only for a reason that is not
 * damage. Free the inventory in any case. */
bool take_inventory(inventory *all, h5q_file *file, h5q_error *err);
void free_inventory(inventory *all);

/* Adding an item moves the others. */
static inline inventory_item *item_at(const inventory *all, size_t index) {
    return (inventory_item *)all->items.items + index;
}

/* NO_ITEM if there is none. */
size_t find_item(const inventory *all, uint64_t address);

/* With its strings in `arena`. */
h5q_entry copy_link(h5q_arena *arena, h5q_entry link);

/* Returns its index. The strings of its link are copied. */
size_t add_item(inventory *all, inventory_item new_item);

/* Add the object that `top`'s hard link leads to, and all under it that is not there yet. */
bool add_tree(inventory *all, inventory_item top, h5q_error *err);

typedef enum { ALL_VALUES, PLAIN_VALUES /* with no filter, so that nothing verifies them */ } value_choice;

/* The merged extents in which the datasets keep their values. */
h5q_vector list_values(const inventory *all, value_choice choice);

void append_item_path(h5q_textbuf *t, const inventory *all, size_t index);

#endif
