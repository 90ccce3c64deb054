/* A local file, read with pread: unlike a mapping, it gives an error and no signal if the file shrinks. */
#include "core/base/memory.h"
#include "core/base/pause.h"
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
    uint64_t modified;       /* with the store's size, what tells this version of the file from a later one */
    atomic_bool has_changed; /* so that a file whose old time is put back does not pass again */
} file_store;

static bool check_unchanged(h5q_store *store, h5q_error *err) {
    file_store *file = (file_store *)store;
    struct stat status;
    if (!file->has_changed) {
        if (h5q_fstat(file->descriptor, &status) != 0) {
            h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
            return false;
        }
        if (h5q_modification_time(&status) == file->modified && (uint64_t)status.st_size == store->size)
            return true;
        file->has_changed = true;
    }
    return h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED, "the file changed while it was open");
}

static bool read_file(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(((file_store *)store)->descriptor, (char *)buffer + done, count - done,
                            (off_t)(offset + done));
        if (got == 0)
            return h5q_check_store(store, err) &&
                   h5q_fail(err, H5Q_TRUNCATED, offset + done, "truncated while it was being read");
        if (got < 0 && errno != EINTR) {
            h5q_set_system_error(err, errno, offset + done);
            return false;
        }
        if (got > 0) done += (size_t)got;
    }
    return true;
}

/* A write sets the file's time before it changes any byte, so the check must come after the read. */
static bool read_pinned(h5q_store *store, uint64_t offset, void *buffer, size_t count, h5q_error *err) {
    return read_file(store, offset, buffer, count, err) && check_unchanged(store, err);
}

/* The block cache does not pass this on, so only a file that is being written pays for it. */
static uint64_t current_bytes_from(h5q_store *store, uint64_t offset) {
    struct stat status;
    uint64_t size =
        fstat(((file_store *)store)->descriptor, &status) == 0 ? (uint64_t)status.st_size : store->size;
    return offset < size ? size - offset : 0;
}

static uint64_t file_stamp(h5q_store *store) {
    struct stat status;
    return fstat(((file_store *)store)->descriptor, &status) == 0 ? h5q_modification_time(&status) : 0;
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
    return h5q_descriptor_store(descriptor, err);
}

h5q_store *h5q_descriptor_store(int descriptor, h5q_error *err) {
    struct stat status;
    file_store *file =
        is_regular(fstat(descriptor, &status), &status, err) ? h5q_alloc(sizeof *file, err) : NULL;
    if (!file) {
        close(descriptor);
        return NULL;
    }
    file->descriptor = descriptor;
    file->modified = h5q_modification_time(&status);
    atomic_init(&file->has_changed, false);
    file->store = (h5q_store){.size = (uint64_t)status.st_size,
                              .identity = {(uint64_t)status.st_dev, status.st_ino},
                              .read = read_file,
                              .close = close_file,
                              .bytes_from = current_bytes_from,
                              .stamp = file_stamp};
    return &file->store;
}

h5q_store *h5q_pin_file_store(h5q_store *store) {
    enum { LONGEST_TICK_MS = 20, NS_PER_MS = 1000000 };
    if (!store || store->close != close_file) return store;
    file_store *file = (file_store *)store;
    /* Two writes within one tick of the clock may get the same time. So a file that was written in this tick
     * is not read before the next. A time that lies further ahead comes from another machine's clock. */
    for (int waited = 0; waited < LONGEST_TICK_MS; waited++) {
        bool is_recent = file->modified - h5q_file_clock() < (uint64_t)LONGEST_TICK_MS * NS_PER_MS;
        if (!is_recent || h5q_has_fine_file_times(file->descriptor)) break;
        h5q_pause(1);
    }
    store->version = h5q_add_to_version(h5q_add_to_version(0, file->modified), store->size);
    store->read = read_pinned;
    store->read_unchecked = read_file;
    store->check = check_unchanged;
    return store;
}
