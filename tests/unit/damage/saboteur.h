/* Stands between the library and the system, to count blocks and to refuse one allocation or one read. */
#ifndef H5Q_TESTS_DAMAGE_SABOTEUR_H
#define H5Q_TESTS_DAMAGE_SABOTEUR_H

#include <stdatomic.h>
#include <stdbool.h>

/* Counts events, and fails the one whose number is `doomed`. */
typedef struct {
    atomic_long count;
    long doomed;
} saboteur;

extern saboteur allocations, reads;
extern atomic_long live_blocks;

static inline bool is_doomed(saboteur *s) {
    return ++s->count == s->doomed;
}

#endif
