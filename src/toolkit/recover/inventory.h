/* The objects of a damaged file: those that its root still leads to, and those that a search has added.
 *
 * Damage never fails a call on an inventory. Any other failure, such as a failed read or a want of memory, is
 * kept in the inventory's `err`; the calls then do little, and those that return a bool return false. */
#ifndef H5Q_TOOLKIT_RECOVER_INVENTORY_H
#define H5Q_TOOLKIT_RECOVER_INVENTORY_H

#include "core/base/arena.h"
#include "core/base/map.h"
#include "toolkit/recover/assess.h"
#include "toolkit/text/text.h"

#include <assert.h>

enum { ROOT_ITEM = 0 };
#define NO_ITEM SIZE_MAX

typedef enum {
    ITEM_OBJECT,
    ITEM_LOST,    /* a hard link leads to it, but it does not open */
    ITEM_FOLDER,  /* a group that is made to hold what was found */
    ITEM_LINK,    /* a further link that was found: a soft or external one, or a second name */
    ITEM_LEFT_OUT /* an object that was found but had been deleted, or a folder that stayed empty */
} item_role;

/* The evidence that an object was part of the file, from the strongest to the weakest. */
typedef enum {
    REACHABLE, /* the root leads to it */
    LISTED,    /* a surviving part of a group's index lists it */
    UNLINKED   /* no index lists it, so it may have been deleted */
} evidence;

typedef struct {
    item_role role;
    evidence evidence;
    h5q_kind kind;  /* of an object */
    h5q_entry link; /* the link by which it was met first */
    size_t parent;
    bool is_found;          /* the search made that link */
    bool has_damaged_links; /* of a group that opens */
    bool is_overwritten;    /* something else has taken the space of its values */
    size_t folder;          /* of a group: the folder that holds those of its links that were found, or 0 */
    assessment *damage;     /* of a dataset that cannot be copied as it is, else NULL */
} inventory_item;

typedef struct {
    h5q_file *file;
    h5q_error *err;
    h5q_vector items;   /* a parent comes before its children */
    h5q_map by_address; /* from an address to its item's index plus 1 */
    h5q_map garbled;    /* pairs of a group's address and the hash of a link's name that is not believed */
    h5q_arena names;
    assessor assessor;
    size_t left_out;          /* objects that the search found, and took for deleted */
    bool may_include_deleted; /* no known damage explains why some object is unlinked */
} inventory;

/* Start with all that the root leads to. `err` must be clear, and must last as long as the inventory. Free
 * the inventory in any case. */
bool h5q_take_inventory(inventory *all, h5q_file *file, h5q_progress *progress, h5q_error *err);
void h5q_free_inventory(inventory *all);

/* Adding an item moves the others. */
static inline inventory_item *item_at(const inventory *all, size_t index) {
    assert(index < all->items.count);
    return (inventory_item *)all->items.items + index;
}

/* NO_ITEM if no item has the address. */
size_t h5q_find_item(const inventory *all, uint64_t address);

/* NULL if the object does not open. */
h5q_object *h5q_try_address(const inventory *all, uint64_t address);

/* The link, with copies of its strings in `arena`. */
h5q_entry h5q_keep_link(h5q_arena *arena, h5q_entry link, h5q_error *err);

/* Returns the item's index, or ROOT_ITEM on failure. The strings of its link are copied. */
size_t h5q_add_to_inventory(inventory *all, inventory_item new_item);

/* Add the object that `top`'s hard link leads to, and all under it that is not there yet. */
bool h5q_inventory_tree(inventory *all, inventory_item top);

/* The names of an old-style group have no checksum. Given the links of a damaged group, note those whose
 * names are not to be believed. They are not followed. */
void h5q_note_garbled_links(inventory *all, const h5q_object *group, const h5q_list *links);
bool h5q_is_garbled(const inventory *all, uint64_t group, const char *name);

/* Include the extents of the values of the dataset at `address`, if that opens. */
void h5q_include_values_at(h5q_vector *extents, const inventory *all, uint64_t address);

typedef enum { ALL_VALUES, PLAIN_VALUES /* with no filter, so that nothing verifies them */ } value_choice;

/* The merged extents in which the datasets keep their values. */
h5q_vector h5q_list_value_extents(const inventory *all, value_choice choice);

void h5q_append_item_path(h5q_textbuf *t, const inventory *all, size_t index);

#endif
