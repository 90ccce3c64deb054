/* A local file, read with pread: unlike a mapping, it gives an error and no signal if the file shrinks. */
#include "core/base/memory.h"
#include "core/base/system.h"
#include "core/io/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    h5q_store store;
    int descriptor;
} file_store;

static bool read_file(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(((file_store *)store)->descriptor, (char *)buffer + done, count - done,
                            (off_t)(offset + done));
        if (got == 0) return h5q_fail(err, H5Q_TRUNCATED, offset + done, "truncated while it was being read");
        if (got < 0 && errno != EINTR) {
            h5q_set_system_error(err, errno, offset + done);
            return false;
        }
        if (got > 0) done += (size_t)got;
    }
    return true;
}

/* The block cache does not pass this on, so only a file that is being written pays for it. */
static uint64_t current_bytes_from(h5q_store *store, uint64_t offset) {
    struct stat status;
    uint64_t size =
        fstat(((file_store *)store)->descriptor, &status) == 0 ? (uint64_t)status.st_size : store->size;
    return offset < size ? size - offset : 0;
}

static uint64_t file_stamp(h5q_store *store) {
    return h5q_modification_stamp(((file_store *)store)->descriptor);
}

static void close_file(h5q_store *store) {
    close(((file_store *)store)->descriptor);
    free(store);
}

static bool is_regular(int stat_result, const struct stat *status, h5q_error *err) {
    if (stat_result != 0) {
        h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
        return false;
    }
    if (S_ISREG(status->st_mode)) return true;
    return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS,
                    S_ISDIR(status->st_mode) ? "is a folder, not a file" : "is not a regular file");
}

h5q_store *h5q_file_store(const char *path, h5q_error *err) {
    /* Merely opening a device can act on it, so look first; and again after, in case the name moved. */
    struct stat status;
    if (!is_regular(stat(path, &status), &status, err)) return NULL;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
        return NULL;
    }
    file_store *file =
        is_regular(fstat(descriptor, &status), &status, err) ? h5q_alloc(sizeof *file, err) : NULL;
    if (!file) {
        close(descriptor);
        return NULL;
    }
    file->descriptor = descriptor;
    file->store = (h5q_store){.size = (uint64_t)status.st_size,
                              .identity = {(uint64_t)status.st_dev, status.st_ino},
                              .read = read_file,
                              .close = close_file,
                              .bytes_from = current_bytes_from,
                              .stamp = file_stamp};
    return &file->store;
}
