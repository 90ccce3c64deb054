#include "core/edit/media.h"

#include "core/base/checked.h"
#include "core/base/lock.h"
#include "core/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- A local file ---- */

/* A child of fork() knows the file as it was then, and its parent may since have reused any of that space. */
static bool is_outdated(const h5q_local_medium *local) {
    struct stat status;
    return local->fork_count != h5q_fork_count() &&
           (fstat(local->descriptor, &status) != 0 || h5q_modification_time(&status) > h5q_time_of_fork());
}

static int read_file(void *context, uint64_t offset, void *buffer, size_t count) {
    const h5q_local_medium *local = context;
    h5q_error err;
    if (!h5q_read_back(local->descriptor, offset, buffer, count, h5q_clear(&err))) return err.system_error;
    return is_outdated(local) ? ESTALE : 0;
}

static int write_file(void *context, uint64_t offset, const void *bytes, size_t count) {
    h5q_error err;
    h5q_write_at(((h5q_local_medium *)context)->descriptor, offset, bytes, count, h5q_clear(&err));
    return err.system_error;
}

static int resize_file(void *context, uint64_t size) {
    return ftruncate(((h5q_local_medium *)context)->descriptor, (off_t)size) == 0 ? 0 : errno;
}

static int sync_file(void *context) {
    return h5q_sync_contents(((h5q_local_medium *)context)->descriptor) ? 0 : errno;
}

static bool fail_with_errno(h5q_error *err) {
    h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
    return false;
}

/* As in libhdf5, a file system that has no locks is no failure. */
static bool lock(const h5q_local_medium *local, int descriptor, h5q_error *err) {
    if (!local->is_locked || h5q_lock_whole_file(descriptor) || errno == ENOSYS || errno == ENOTSUP)
        return true;
    if (errno != EWOULDBLOCK) return fail_with_errno(err);
    h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_LOCKED,
                     "the file is locked: a writer has it open, or a reader that uses libhdf5");
    err->system_error = EWOULDBLOCK;
    return false;
}

/* A child of fork() shares the lock, so closing alone would leave it held for as long as the child lives. */
static void unlock_and_close(const h5q_local_medium *local, int *descriptor) {
    if (*descriptor < 0) return;
    if (local->is_locked && local->fork_count == h5q_fork_count()) h5q_unlock_whole_file(*descriptor);
    close(*descriptor);
    *descriptor = -1;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool open_existing(h5q_local_medium *local, const char *name, struct stat *status, h5q_error *err) {
    /* Merely opening a device can act on it, so look first. */
    struct stat named;
    if (stat(name, &named) != 0) return fail_with_errno(err);
    if (S_ISDIR(named.st_mode)) return errno = EISDIR, fail_with_errno(err);
    if (!S_ISREG(named.st_mode)) return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, "is not a regular file");
    local->descriptor = open(name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (local->descriptor < 0) return fail_with_errno(err);
    if (!lock(local, local->descriptor, err)) return false;

    /* Another writer may have put a new file in its place before we had the lock. */
    if (fstat(local->descriptor, status) != 0 || stat(name, &named) != 0) return fail_with_errno(err);
    return (S_ISREG(status->st_mode) && is_same_file(status, &named)) ||
           h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_LOCKED, "another writer has just replaced the file");
}

static bool create(h5q_local_medium *local, const char *name, struct stat *status, h5q_error *err) {
    local->predecessor = local->descriptor;
    local->descriptor = -1;
    local->is_nameless = true;
    if (!h5q_start_new_file(&local->created, name, local->predecessor >= 0, err)) return false;
    local->descriptor = fcntl(local->created.descriptor, F_DUPFD_CLOEXEC, 0);
    if (local->descriptor < 0 || fstat(local->descriptor, status) != 0) return fail_with_errno(err);
    return lock(local, local->descriptor, err);
}

bool h5q_open_local_medium(h5q_local_medium *local, const char *name, h5q_edit_mode mode, bool locks,
                           h5q_medium *medium, uint64_t *size, h5q_error *err) {
    *local = (h5q_local_medium){.descriptor = -1,
                                .is_locked = locks,
                                .fork_count = h5q_fork_count(),
                                .created.descriptor = -1,
                                .predecessor = -1};
    *medium = (h5q_medium){sizeof *medium, local, read_file, write_file, resize_file, sync_file};
    struct stat status = {0};
    bool creates = mode == H5Q_CREATE_NEW;
    if (!creates && !open_existing(local, name, &status, err)) {
        if (err->code != H5Q_NOT_FOUND || mode == H5Q_EDIT_EXISTING) return false;
        h5q_clear(err);
        /* A symbolic link that leads nowhere yet says where the file is to be. */
        struct stat link;
        creates = lstat(name, &link) != 0;
        int made = creates ? -1 : open(name, O_CREAT | O_WRONLY | O_CLOEXEC, H5Q_ANYONE_READS_AND_WRITES);
        if (made >= 0) close(made);
        if (!creates && !open_existing(local, name, &status, err)) return false;
    }
    if (mode == H5Q_EDIT_EXISTING && status.st_size == 0)
        return h5q_fail(err, H5Q_NOT_HDF5, H5Q_NO_ADDRESS, "the file is empty");
    if ((creates || (mode == H5Q_CREATE_OVER && status.st_size > 0)) && !create(local, name, &status, err))
        return false;
    local->identity[0] = (uint64_t)status.st_dev;
    local->identity[1] = status.st_ino;
    *size = (uint64_t)status.st_size;
    return true;
}

bool h5q_name_local_medium(h5q_local_medium *local, bool syncs, h5q_error *err) {
    local->created.skips_sync = !syncs;
    if (!h5q_publish_new_file(&local->created, err)) return false;
    local->is_nameless = false;
    unlock_and_close(local, &local->predecessor);

    /* Where a nameless file cannot be given a name, a copy of it got the name. */
    struct stat named, ours;
    if (stat(local->created.name, &named) != 0 || fstat(local->descriptor, &ours) != 0)
        return fail_with_errno(err);
    if (is_same_file(&named, &ours)) return true;
    unlock_and_close(local, &local->descriptor);
    local->identity[0] = (uint64_t)named.st_dev;
    local->identity[1] = named.st_ino;
    return open_existing(local, local->created.name, &ours, err);
}

void h5q_sync_local_name(const h5q_local_medium *local) {
    if (local->created.folder) h5q_sync_folder(&local->created);
}

/* The system tells only of all writers together, so our own descriptor is closed for the moment. */
bool h5q_check_no_other_writer(h5q_local_medium *local, const char *name, h5q_error *err) {
    unlock_and_close(local, &local->descriptor);
    struct stat status;
    if (h5q_has_no_writer(name)) return open_existing(local, name, &status, err);
    return h5q_fail_because(
        err, H5Q_IO, H5Q_CAUSE_FILE_LOCKED,
        "the file is marked as open by a SWMR writer, which may still be running; if it is "
        "not, 'h5clear -s' removes the mark");
}

void h5q_close_local_medium(h5q_local_medium *local) {
    unlock_and_close(local, &local->descriptor);
    unlock_and_close(local, &local->predecessor);
    h5q_close_new_file(&local->created);
}

/* ---- Memory ---- */

static int read_memory(void *context, uint64_t offset, void *buffer, size_t count) {
    memcpy(buffer, ((h5q_memory_medium *)context)->bytes + offset, count);
    return 0;
}

static int resize_memory(void *context, uint64_t size) {
    h5q_memory_medium *memory = context;
    if (size > memory->capacity) {
        uint64_t capacity = h5q_max(size, h5q_add(memory->capacity, memory->capacity / 2));
        uint8_t *bytes = capacity <= PTRDIFF_MAX ? realloc(memory->bytes, capacity) : NULL;
        if (!bytes) return ENOMEM;
        memory->bytes = bytes;
        memory->capacity = capacity;
    }
    if (size > memory->size) memset(memory->bytes + memory->size, 0, size - memory->size);
    memory->size = size;
    return 0;
}

static int write_memory(void *context, uint64_t offset, const void *bytes, size_t count) {
    h5q_memory_medium *memory = context;
    int failure = offset + count > memory->size ? resize_memory(memory, offset + count) : 0;
    if (!failure) memcpy(memory->bytes + offset, bytes, count);
    return failure;
}

h5q_medium h5q_medium_in(h5q_memory_medium *memory) {
    return (h5q_medium){sizeof(h5q_medium), memory, read_memory, write_memory, resize_memory, NULL};
}
