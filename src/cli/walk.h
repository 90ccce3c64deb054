/* A depth-first walk over groups. It keeps its own stack, so depth costs no C stack. */
#ifndef H5Q_CLI_WALK_H
#define H5Q_CLI_WALK_H

#include "h5quill.h"

typedef struct {
    const char *path;
    const char *name; /* the link's; at the start, the whole path */
    size_t depth;     /* 0 at the start */
    bool is_last;     /* among its group's links */
    /* The link, and its place for h5q_list_open. NULL at the start. */
    const h5q_entry *link;
    const h5q_list *siblings;
    size_t index;
    const h5q_object *object; /* NULL for a link that is not hard, as the walk does not follow those */
} visit;

typedef enum { WALK_PAST, WALK_INTO, WALK_STOP } walk_choice;

/* Some of a group's links, by their places in the walk's order. */
typedef struct {
    const char *path;
    size_t depth; /* the group's */
    const h5q_list *links;
    size_t first, end;
} walk_span;

/* One of the parts of `size` links that a span is cut into; the last may be shorter. */
walk_span nth_part(walk_span whole, size_t size, uint64_t number);

/* Groups may form loops, so `enter` must not go into one that it is already inside. */
typedef struct {
    walk_choice (*enter)(void *context, const visit *v);
    void (*leave)(void *context, const visit *v); /* after WALK_INTO; may be NULL */
    void (*fault)(void *context, const char *path,
                  const h5q_error *error); /* a lost object or links; may be NULL */
    void *context;
    h5q_order order;
    bool descending;
    /* May visit a group's first links itself, through walk_part, and returns how many. May be NULL. */
    size_t (*take_over)(void *context, const walk_span *all);
} walker;

void walk(const walker *w, const h5q_object *start, const char *path);
/* Visit these links and what is under them, but not their group. */
void walk_part(const walker *w, const walk_span *part);

#endif
