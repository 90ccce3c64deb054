/* The state of one search, and its steps in the order in which they run. */
#ifndef H5Q_TOOLKIT_RECOVER_SEARCH_STATE_H
#define H5Q_TOOLKIT_RECOVER_SEARCH_STATE_H

#include "core/format/fragments.h"
#include "toolkit/recover/inventory.h"
#include "toolkit/recover/sweep.h"

/* An object that opens, but that the root does not lead to. */
typedef struct {
    uint64_t address;
    h5q_kind kind;
    size_t parent;      /* an orphan that links to it, which may be itself, or NO_ITEM */
    bool is_listed;     /* by a link list */
    bool has_lost_name; /* a symbol table node lists it, but the heap with its name is lost */
    bool is_deleted;    /* its name is left over in a group whose links are all known */
    const char *name;   /* from a link that may itself have been deleted, or NULL */
} orphan;

/* Links that the search has found, and that were in the index of one group when it was damaged. */
typedef struct {
    uint64_t group;   /* H5Q_NO_ADDRESS if that is unknown */
    uint64_t address; /* of the structure that holds the links */
    h5q_vector links; /* of h5q_entry */
    bool is_attached; /* its links have joined the inventory */
} link_list;

typedef struct {
    inventory *all;
    const h5q_address_space *space;
    h5q_error *err; /* the inventory's */
    h5q_sweep sweep;
    h5q_vector marks;
    h5q_vector orphans; /* by address */
    h5q_vector link_lists;
    h5q_arena names;

    h5q_map owners;       /* from the address of a heap or a tree to that of its group */
    h5q_map whole_groups; /* the addresses of the groups whose links are all known */
    h5q_map leaves;       /* the addresses that a symbol table gives for something other than an old group */
    bool has_new_groups;
} search;

static inline uint64_t address_of_mark(const search *s, size_t index) {
    uint64_t offset = h5q_mark_at(&s->marks, index)->offset;
    assert(index < s->marks.count && offset >= s->space->info.user_block);
    return offset - s->space->info.user_block;
}

static inline orphan *orphan_at(const search *s, size_t index) {
    assert(index < s->orphans.count);
    return (orphan *)s->orphans.items + index;
}

static inline link_list *link_list_at(const search *s, size_t index) {
    assert(index < s->link_lists.count);
    return (link_list *)s->link_lists.items + index;
}

/* ---- orphans.c ---- */

/* Fill in the orphans, and what the headers of all groups say. */
void h5q_find_orphans(search *s);

/* NULL if no orphan has the address. */
orphan *h5q_find_orphan(const search *s, uint64_t address);
/* Whether an orphan has the address, and no other group and no link list leads to it. */
bool h5q_is_unlisted(const search *s, uint64_t address);

/* H5Q_NO_ADDRESS if no group is known to have the structure. */
uint64_t h5q_owner_of(const search *s, uint64_t structure);
void h5q_set_owner(search *s, uint64_t structure, uint64_t group);
bool h5q_is_whole_group(const search *s, uint64_t group);

/* The links that can still be read from a group in the usual way; NULL if the group does not open. */
h5q_list *h5q_list_known_links(const search *s, uint64_t group);

/* ---- link_lists.c ---- */

/* Returns the new list's index, or NO_ITEM on failure. */
size_t h5q_add_link_list(search *s, uint64_t group, uint64_t address);
/* Does nothing if `list` is NO_ITEM. */
void h5q_add_to_link_list(search *s, size_t list, h5q_entry link);

/* Read the links in a heap and a tree whose group's header is lost. If nothing is amiss, they become a link
 * list, and the group and its two structures are accounted for. */
void h5q_adopt_index(search *s, uint64_t group, h5q_link_storage storage);

/* ---- Finding links: old_groups.c and new_groups.c ---- */

void h5q_find_old_links(search *s);
void h5q_find_new_links(search *s);

/* ---- lost_found.c ---- */

/* Whether some group's links are not all known, so that objects may be missing from the inventory. */
bool h5q_may_lack_objects(const search *s);
void h5q_attach_orphans(search *s);

/* ---- overlaps.c ---- */

/* Flag the datasets that were found but have lost their space to something else, and so were deleted. */
void h5q_flag_overwritten(search *s);

#endif
