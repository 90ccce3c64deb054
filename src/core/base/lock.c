#include "core/base/lock.h"

#include <assert.h>
#include <stddef.h>
#include <time.h>

static pthread_mutex_t registry = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t watching = PTHREAD_ONCE_INIT;
static h5q_lock foreign_code = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
static h5q_lock *first_lock = &foreign_code; /* guarded by `registry` */
static unsigned fork_count;                  /* changes only in a new child, which has one thread */
static struct timespec time_of_fork;

#ifdef NDEBUG
#define COUNT_HELD(change) ((void)0)
#else
static _Thread_local int held;
#define COUNT_HELD(change) (held += (change))
#endif

bool h5q_holds_no_lock(void) {
#ifdef NDEBUG
    return true;
#else
    return held == 0;
#endif
}

/* No thread holds two locks, so any order is free of deadlock. */
static void take_all(void) {
    pthread_mutex_lock(&registry);
    for (h5q_lock *lock = first_lock; lock; lock = lock->next) pthread_mutex_lock(&lock->mutex);
}

static void drop_all(void) {
    for (h5q_lock *lock = first_lock; lock; lock = lock->next) pthread_mutex_unlock(&lock->mutex);
    pthread_mutex_unlock(&registry);
}

/* The threads that were waiting do not exist in the child, but the mutex and the condition still count
 * them, and would wait for them to leave. */
static void start_child(void) {
    fork_count++;
    clock_gettime(CLOCK_REALTIME, &time_of_fork);
    drop_all();
    for (h5q_lock *lock = first_lock; lock; lock = lock->next) {
        pthread_mutex_init(&lock->mutex, NULL);
        pthread_cond_init(&lock->changed, NULL);
    }
}

static void watch_forks(void) {
    pthread_atfork(take_all, drop_all, start_child);
}

void h5q_init_lock(h5q_lock *lock) {
    assert(h5q_holds_no_lock());
    pthread_once(&watching, watch_forks);
    pthread_mutex_init(&lock->mutex, NULL);
    pthread_cond_init(&lock->changed, NULL);
    pthread_mutex_lock(&registry);
    lock->previous = NULL;
    lock->next = first_lock;
    if (first_lock) first_lock->previous = lock;
    first_lock = lock;
    pthread_mutex_unlock(&registry);
}

void h5q_destroy_lock(h5q_lock *lock) {
    assert(h5q_holds_no_lock());
    pthread_mutex_lock(&registry);
    if (lock->next) lock->next->previous = lock->previous;
    if (lock->previous)
        lock->previous->next = lock->next;
    else
        first_lock = lock->next;
    pthread_mutex_unlock(&registry);
    pthread_cond_destroy(&lock->changed);
    pthread_mutex_destroy(&lock->mutex);
}

void h5q_take_lock(h5q_lock *lock) {
    assert(h5q_holds_no_lock());
    pthread_mutex_lock(&lock->mutex);
    COUNT_HELD(1);
}

void h5q_drop_lock(h5q_lock *lock) {
    COUNT_HELD(-1);
    pthread_mutex_unlock(&lock->mutex);
}

void h5q_await_change(h5q_lock *lock) {
    pthread_cond_wait(&lock->changed, &lock->mutex);
}

void h5q_announce_change(h5q_lock *lock) {
    pthread_cond_broadcast(&lock->changed);
}

h5q_lock *h5q_foreign_code_lock(void) {
    pthread_once(&watching, watch_forks);
    return &foreign_code;
}

unsigned h5q_fork_count(void) {
    return fork_count;
}

uint64_t h5q_time_of_fork(void) {
    const uint64_t nanoseconds_per_second = 1000000000;
    return (uint64_t)time_of_fork.tv_sec * nanoseconds_per_second + (uint64_t)time_of_fork.tv_nsec;
}
