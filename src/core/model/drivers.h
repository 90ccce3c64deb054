/* From the name of a local file to its bytes, however they are spread over files on disk. */
#ifndef H5Q_CORE_MODEL_DRIVERS_H
#define H5Q_CORE_MODEL_DRIVERS_H

#include "core/io/store.h"

/* A store, and what opening it brought to light. */
typedef struct {
    h5q_store *store; /* NULL after a failure */
    uint64_t revisions;
    h5q_error warning;     /* worth a warning unless it is H5Q_OK */
    bool has_gaps;         /* between its members, so its size says nothing of its end */
    bool is_for_editing;   /* the editor judges a file that was never closed */
    bool lacks_superblock; /* so none is read */
} h5q_opened;

h5q_opened h5q_open_local(const char *name, h5q_driver driver, const h5q_options *options, h5q_error *err);

/* Pin the store of a single file, give it a cache, and let it follow a writer if it should. Takes `plain`,
 * which may be NULL after a failure. */
h5q_opened h5q_open_single(h5q_store *plain, const h5q_options *options, h5q_error *err);

#endif
