#include "core/io/new_file.h"

#include "core/base/checked.h"
#include "core/base/memory.h"
#include "core/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 20, ANYONE_READS_AND_WRITES = 0666, PERMISSIONS = 0777 };

/* ---- Bytes ---- */

static bool fail_with_errno(h5q_error *err) {
    h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
    if (err->code == H5Q_NOT_FOUND) err->code = H5Q_IO;
    return false;
}

bool h5q_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(descriptor, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return fail_with_errno(err);
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool h5q_read_back(int descriptor, uint64_t offset, void *bytes, size_t size, h5q_error *err) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR) return fail_with_errno(err);
        if (count == 0) break;
        if (count > 0) done += (size_t)count;
    }
    memset((char *)bytes + done, 0, size - done);
    return true;
}

bool h5q_resize_file(int descriptor, uint64_t size, h5q_error *err) {
    return ftruncate(descriptor, (off_t)size) == 0 || fail_with_errno(err);
}

/* It starts at the end, so the two files may be the same. */
static bool copy_up(int from, int to, uint64_t size, uint64_t distance, h5q_error *err) {
    void *buffer = h5q_alloc(h5q_min(size, COPY_BYTES), err);
    bool ok = buffer;
    while (ok && size > 0) {
        size_t count = h5q_min(size, COPY_BYTES);
        size -= count;
        ok = h5q_read_back(from, size, buffer, count, err) &&
             h5q_write_at(to, size + distance, buffer, count, err);
    }
    free(buffer);
    return ok;
}

bool h5q_shift_file(int descriptor, uint64_t size, uint64_t distance, h5q_error *err) {
    return h5q_insert_blocks(descriptor, distance) || copy_up(descriptor, descriptor, size, distance, err);
}

/* ---- Names ---- */

static char *temporary_name(const h5q_new_file *file, unsigned attempt, h5q_error *err) {
    return h5q_format(err, "%s/.h5quill-%ld-%u", file->folder, (long)getpid(), attempt);
}

/* Unlike mkstemp, this lets the umask decide the permissions. */
static int create_temporary(const h5q_new_file *file, char **name, h5q_error *err) {
    for (unsigned attempt = 0; (*name = temporary_name(file, attempt, err)); attempt++) {
        int descriptor = open(*name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, ANYONE_READS_AND_WRITES);
        if (descriptor >= 0) return descriptor;
        bool is_taken = errno == EEXIST || fail_with_errno(err);
        free(*name);
        *name = NULL;
        if (!is_taken) break;
    }
    return -1;
}

int h5q_open_scratch_file(const h5q_new_file *beside, h5q_error *err) {
    int descriptor = h5q_open_nameless(beside->folder, ANYONE_READS_AND_WRITES);
    if (descriptor >= 0) return descriptor;
    char *name;
    descriptor = create_temporary(beside, &name, err);
    if (name) unlink(name);
    free(name);
    return descriptor;
}

static bool refuse_to_replace(h5q_error *err) {
    return h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_NAME_TAKEN, "it already exists");
}

/* Both become absolute, since the process may change its folder before the file is complete. */
static bool resolve_name(h5q_new_file *file, const char *name, h5q_error *err) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    if (!*last) return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, "it is not the name of a file");
    char *folder = h5q_format(err, "%.*s.", (int)(last - name), name);
    if (!folder) return false;
    file->folder = realpath(folder, NULL);
    if (!file->folder) fail_with_errno(err);
    free(folder);
    if (file->folder) file->name = h5q_format(err, "%s/%s", file->folder, last);
    return file->name;
}

bool h5q_start_new_file(h5q_new_file *file, const char *name, bool may_replace, h5q_error *err) {
    *file = (h5q_new_file){.descriptor = -1, .may_replace = may_replace};
    struct stat old;
    /* A symbolic link that leads nowhere takes up the name, but has nothing to pass on. */
    bool exists = (may_replace ? stat(name, &old) : lstat(name, &old)) == 0;
    if (!exists && errno != ENOENT) return fail_with_errno(err);
    if (exists && !may_replace) return refuse_to_replace(err);
    if (exists && access(name, W_OK) != 0) return fail_with_errno(err);
    if (exists && !S_ISREG(old.st_mode))
        return h5q_fail(err, H5Q_IO, H5Q_NO_ADDRESS, "it is not a regular file");

    char *target = exists ? realpath(name, NULL) : NULL;
    if (exists && !target) return fail_with_errno(err);
    if (resolve_name(file, target ? target : name, err)) file->descriptor = h5q_open_scratch_file(file, err);
    free(target);
    if (file->descriptor < 0) return false;
    if (exists) fchmod(file->descriptor, old.st_mode & PERMISSIONS); /* not every file system has them */
    return true;
}

/* A file that was opened by name and then unlinked cannot be linked again, so it is copied. */
static bool copy_to_temporary(const h5q_new_file *file, char **name, h5q_error *err) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return fail_with_errno(err);
    int copy = create_temporary(file, name, err);
    if (copy < 0) return false;
    fchmod(copy, status.st_mode & PERMISSIONS);
    bool ok = copy_up(file->descriptor, copy, (uint64_t)status.st_size, 0, err) &&
              (file->skips_sync || fsync(copy) == 0 || fail_with_errno(err));
    return (close(copy) == 0 || fail_with_errno(err)) && ok;
}

/* `name` is NULL afterwards unless a file has it. */
static bool give_temporary_name(const h5q_new_file *file, char **name, h5q_error *err) {
    for (unsigned attempt = 0; (*name = temporary_name(file, attempt, err)); attempt++) {
        if (h5q_link_nameless(file->descriptor, *name)) return true;
        bool is_taken = errno == EEXIST;
        free(*name);
        *name = NULL;
        if (!is_taken) return copy_to_temporary(file, name, err);
    }
    return false;
}

static bool move_into_place(const h5q_new_file *file, const char *temporary, h5q_error *err) {
    if (!file->may_replace) {
        if (link(temporary, file->name) == 0) return unlink(temporary) == 0 || fail_with_errno(err);
        /* Either the name is taken, or the file system has no hard links. */
        struct stat other;
        if (lstat(file->name, &other) == 0) return refuse_to_replace(err);
    }
    return rename(temporary, file->name) == 0 || fail_with_errno(err);
}

/* Signals wait while the temporary name exists, so that they cannot leave it behind. */
static bool publish_by_renaming(const h5q_new_file *file, h5q_error *err) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    char *temporary = NULL;
    bool ok = give_temporary_name(file, &temporary, err) && move_into_place(file, temporary, err);
    if (!ok && temporary) unlink(temporary);
    free(temporary);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ok;
}

bool h5q_publish_new_file(h5q_new_file *file, h5q_error *err) {
    if (!file->skips_sync && fsync(file->descriptor) != 0) return fail_with_errno(err);
    if (!h5q_link_nameless(file->descriptor, file->name) && !publish_by_renaming(file, err)) return false;
    if (file->skips_sync) return true;
    /* The file is whole either way, so a folder that cannot be synced is no failure. */
    int folder = open(file->folder, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

void h5q_close_new_file(h5q_new_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    free(file->name);
    free(file->folder);
    *file = (h5q_new_file){.descriptor = -1};
}
