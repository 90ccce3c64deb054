/* An open file, and the set of other files that it has led to. */
#ifndef H5Q_MODEL_FILE_H
#define H5Q_MODEL_FILE_H

#include "base/map.h"
#include "format/address_space.h"
#include "io/remote/remote.h"

#include <pthread.h>

typedef struct {
    h5q_options options;
    h5q_file *root;
    h5q_remote *remote;   /* every file of the set is remote, or this is NULL and none is */
    pthread_mutex_t lock; /* guards what follows, and each other file's `users` and `space.store` */
    h5q_vector others;    /* of h5q_file *; file number n is item n - 1 */
    h5q_map numbers;      /* from a store's identity to its file's number plus 1 */
    size_t awake;
} h5q_file_set;

/* Another file keeps its struct until the root closes, but lets go of its store while it has no users. */
struct h5q_file {
    h5q_address_space space;
    h5q_file_set *set;
    char *name;       /* to open it by; a URL may hold secrets */
    char *shown_name; /* for all else */
    uint64_t identity[2];
    size_t users;
};

/* Each of these three takes a use of the file, which h5q_release_file gives back. */
h5q_file *h5q_retain_file(h5q_file *file);
h5q_file *h5q_file_at_path(h5q_file_set *set, const char *path, h5q_error *err);
h5q_file *h5q_file_numbered(h5q_file_set *set, unsigned number, h5q_error *err);
void h5q_release_file(h5q_file *file);

#endif
