/* Writing the objects of an inventory to a new file. */
#ifndef H5Q_TOOLKIT_RECOVER_REBUILD_H
#define H5Q_TOOLKIT_RECOVER_REBUILD_H

#include "toolkit/copy/copy.h"
#include "toolkit/recover/inventory.h"

typedef struct {
    void *context;
    /* One line of the report. `is_loss` is false for a remark. */
    void (*tell)(void *context, const char *path, const char *words, bool is_loss);
    /* As in h5q_copy_settings. */
    h5q_guard *guard;
    h5q_progress *progress;
} rebuild_settings;

/* What the new file holds, beside its root and its folders. */
typedef struct {
    uint64_t objects, damaged;
} rebuilt;

/* The inventory must have been surveyed. h5q_finish may follow. */
bool rebuild_file(inventory *all, h5q_writer *writer, const rebuild_settings *settings, rebuilt *counts,
                  h5q_error *err);

#endif
