/* The lock of any state that outlives a call. fork() waits until no thread holds one, so that a child
 * inherits that state whole and unlocked.
 *
 * Hold it only to change memory: take no second lock, make or destroy none, read no file and run no
 * callback. Making one takes a lock of the whole process, so a file may have a few, but not each object. */
#ifndef H5Q_CORE_BASE_LOCK_H
#define H5Q_CORE_BASE_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct h5q_lock {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    struct h5q_lock *previous, *next; /* among all locks of the process */
} h5q_lock;

void h5q_init_lock(h5q_lock *lock);
void h5q_destroy_lock(h5q_lock *lock);

void h5q_take_lock(h5q_lock *lock);
void h5q_drop_lock(h5q_lock *lock);

/* Drop the lock until another thread announces a change. It may return early, so call it in a loop. */
void h5q_await_change(h5q_lock *lock);
void h5q_announce_change(h5q_lock *lock);

/* The lock around code that is not ours and must not run twice at once: loading a library, calling a plugin.
 * Unlike the others it is held for long, since a child must not inherit such code half run. */
h5q_lock *h5q_foreign_code_lock(void);

/* How many forks lie between this process and the one that first made a lock. Work that another thread
 * began under another count will never end, and a connection made under it belongs to an ancestor. */
unsigned h5q_fork_count(void);

/* When the last of those forks was, in nanoseconds since 1970. */
uint64_t h5q_time_of_fork(void);

/* For assertions before a callback: whether this thread holds no lock. */
bool h5q_holds_no_lock(void);

#endif
