/* What the end of a file shows of an accident that broke no structure. */
#ifndef H5Q_TOOLKIT_RECOVER_TAIL_H
#define H5Q_TOOLKIT_RECOVER_TAIL_H

#include "toolkit/recover/inventory.h"

/* Each count of bytes is 0 if it is no more than a sound file may have. */
typedef struct {
    uint64_t unrecorded; /* past the recorded end and all known values, as a killed writer leaves them */
    uint64_t zeros;      /* that pass for values, as a download leaves them that took its space first */
} file_tail;

/* The inventory must have been surveyed. */
bool measure_tail(const inventory *all, file_tail *tail, h5q_error *err);

#endif
