/* Waiting before another try. */
#ifndef H5Q_CORE_BASE_PAUSE_H
#define H5Q_CORE_BASE_PAUSE_H

#include <time.h>

/* A signal may cut it short. */
static inline void h5q_pause(long milliseconds) {
    nanosleep(&(struct timespec){.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000},
              NULL);
}

#endif
