/* The state of one search, and its steps in the order in which they run. */
#ifndef H5Q_TOOLKIT_RECOVER_REMAINS_H
#define H5Q_TOOLKIT_RECOVER_REMAINS_H

#include "core/format/entries.h"
#include "toolkit/recover/inventory.h"
#include "toolkit/recover/marks.h"

/* An object that opens, but that the root does not lead to. */
typedef struct {
    uint64_t address;
    h5q_kind kind;
    size_t parent;    /* an orphan that links to it, which may be itself, or NO_ITEM */
    bool is_listed;   /* by a remnant */
    bool is_deleted;  /* its name is left over in a group whose links are all known */
    const char *name; /* from a link that may itself have been deleted, or NULL */
} orphan;

/* Links that were in the index of one group when it was damaged. */
typedef struct {
    uint64_t group;   /* H5Q_NO_ADDRESS if that is unknown */
    uint64_t address; /* of the structure that holds them */
    h5q_vector links; /* of h5q_entry */
    bool is_placed;
} remnant;

typedef struct {
    inventory *all;
    const h5q_address_space *space;
    h5q_vector skipped; /* merged extents in which there is nothing to find */
    h5q_vector marks;
    h5q_vector orphans; /* by address */
    h5q_vector remnants;
    h5q_arena names;

    h5q_map owners;       /* from the address of a heap, tree or index to that of its group */
    h5q_map whole_groups; /* the addresses of those whose links are all known */
    h5q_map leaves;       /* the addresses that a symbol table gives for something other than an old group */
    bool has_new_groups;
    h5q_error *err;
} search;

static inline uint64_t address_of_mark(const search *s, size_t index) {
    return mark_at(&s->marks, index)->offset - s->space->info.user_block;
}

static inline orphan *orphan_at(const search *s, size_t index) {
    return (orphan *)s->orphans.items + index;
}

/* ---- orphans.c ---- */

/* Fill in the orphans, and what the headers of all groups say. */
void find_orphans(search *s);

/* NULL if there is none. */
orphan *find_orphan(const search *s, uint64_t address);
/* Whether there is an orphan there that no group and no remnant lists. */
bool is_unlisted(const search *s, uint64_t address);

/* H5Q_NO_ADDRESS if no group is known to have the structure. */
uint64_t owner_of(const search *s, uint64_t structure);
void set_owner(search *s, uint64_t structure, uint64_t group);
bool is_whole_group(const search *s, uint64_t group);

/* The links that can still be read from a group in the usual way; NULL if it does not open. */
h5q_list *list_known_links(const search *s, uint64_t group);

/* ---- remnants.c ---- */

/* The result moves when the next is added. */
remnant *add_remnant(search *s, uint64_t group, uint64_t address);
void add_remnant_link(search *s, remnant *to, h5q_entry link);

/* Read links as a group would whose header held only this symbol table or link info message. If nothing is
 * amiss, they become a remnant, and the group and its two structures are accounted for. */
bool adopt_index(search *s, h5q_message_type type, uint64_t group, uint64_t heap, uint64_t index);

/* ---- The remains of links: old_groups.c and new_groups.c ---- */

void find_old_links(search *s);
void find_new_links(search *s);

/* ---- placing.c ---- */

/* Whether objects may be missing from the inventory because of what happened to this item. */
bool may_hide_objects(const search *s, size_t index);
void place_orphans(search *s);

/* ---- overlaps.c ---- */

/* Flag what was found but has lost its space to something else, which shows that it was deleted. */
void flag_overwritten(search *s);

#endif
