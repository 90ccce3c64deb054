/* Reading a file that a writer changes meanwhile.
 *
 * A writer may move a chunk, and give its old place to another. So stored bytes count only if the file was
 * not written while they were found and read, or else if a new look from the object's header down finds them
 * in the same place, and a second read gives the same bytes. Each chunk is judged alone, so a long read gets
 * on however often the writer commits. */
#ifndef H5Q_CORE_READ_FOLLOW_H
#define H5Q_CORE_READ_FOLLOW_H

#include "core/read/scratch.h"

/* The tries of a task that reads a file which may be live:
 *
 *     h5q_tries tries = h5q_first_try(space);
 *     do task(err);
 *     while (h5q_try_again(&tries, err)); */
typedef struct {
    const h5q_address_space *space;
    bool was_live;
    unsigned failures;
} h5q_tries;

/* Make a file that follows a writer live, if it has changed. */
static inline void h5q_look_for_writes(const h5q_address_space *space) {
    h5q_error unused;
    if (space->store->is_live) h5q_check_store(space->store, h5q_clear(&unused));
}

static inline h5q_tries h5q_first_try(const h5q_address_space *space) {
    h5q_look_for_writes(space);
    return (h5q_tries){space, h5q_is_live(space), 0};
}

/* True, with `err` cleared, if the file turned live during the task, or if a writer's work in progress may be
 * what made it fail. */
bool h5q_try_again(h5q_tries *tries, h5q_error *err);

/* Which stored bytes to read: some of a chunk, or with no `cell` some of the contiguous storage. */
typedef struct {
    const uint64_t *cell;
    uint64_t offset, size;
    uint8_t *out; /* if NULL, a filtered chunk is read whole into scratch->stored, and an unfiltered one not
                     at all */
} h5q_live_read;

/* Read from wherever the bytes are now, and tell where that is. Nothing is read of an unwritten chunk. */
bool h5q_read_live(const h5q_array *array, h5q_live_read read, h5q_scratch *scratch, h5q_chunk_record *record,
                   h5q_error *err);
/* The dataset as the last h5q_read_live found it, which may have grown. */
const h5q_array *h5q_latest_array(const h5q_scratch *scratch);
/* Make the next h5q_read_live start from the object's header. */
void h5q_forget_latest(h5q_scratch *scratch);

#endif
