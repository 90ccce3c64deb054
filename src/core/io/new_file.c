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

enum { COPY_BYTES = 1 << 20, ONLY_OWNER = 0600, PERMISSIONS = 0777 };

/* ---- Bytes ---- */

static bool fail_with_errno(h5q_error *err) {
    h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
    if (err->code == H5Q_NOT_FOUND) err->code = H5Q_IO;
    return false;
}

bool h5q_write_at(int descriptor, uint64_t offset, const void *bytes, size_t size, h5q_error *err) {
    enum { LARGE_WRITE = 512 << 10 };
    if (size >= LARGE_WRITE) h5q_prepare_large_write(descriptor, offset, size);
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

/* ---- Who has access ---- */

/* The permissions with no more for the group than for others. */
static mode_t without_group_privilege(mode_t permissions) {
    enum { GROUP_SHIFT = 3 };
    return permissions & (S_IRWXU | S_IRWXO | (permissions & S_IRWXO) << GROUP_SHIFT);
}

static bool note_predecessor(h5q_new_file *file, const char *name, const struct stat *old, h5q_error *err) {
    file->has_predecessor = true;
    file->permissions = old->st_mode & PERMISSIONS;
    file->owner = old->st_uid;
    file->group = old->st_gid;
    size_t size = h5q_read_acl(name, NULL, 0);
    if (size == 0) return true;
    file->acl = h5q_alloc(size, err);
    if (!file->acl) return false;
    file->acl_size = h5q_read_acl(name, file->acl, size);
    /* With an ACL the group's bits are a mask, and would otherwise become the group's own rights. */
    if (file->acl_size == 0) file->permissions = without_group_privilege(file->permissions);
    return true;
}

/* Failures are no errors, since not every file system has owners or permissions. Where the group or the ACL
 * cannot be kept, the group's bits would apply to other users than before, so they are cut. */
static void inherit_access(const h5q_new_file *file, int descriptor) {
    bool has_group = fchown(descriptor, (uid_t)-1, file->group) == 0;
    bool has_acl = h5q_set_acl(descriptor, file->acl, has_group ? file->acl_size : 0);
    fchmod(descriptor, has_group && has_acl ? file->permissions : without_group_privilege(file->permissions));
}

/* This comes last, since Linux may refuse to link a file that belongs to another user. */
static bool inherit_owner(const h5q_new_file *file, int descriptor) {
    return fchown(descriptor, file->owner, (gid_t)-1) == 0;
}

void h5q_restrict_new_file(h5q_new_file *file, const char *model) {
    struct stat original, own;
    if (file->has_predecessor || stat(model, &original) != 0 || fstat(file->descriptor, &own) != 0) return;
    mode_t allowed = original.st_mode | ONLY_OWNER;
    if (original.st_gid != own.st_gid || h5q_read_acl(model, NULL, 0) > 0)
        allowed = without_group_privilege(allowed);
    file->permissions &= allowed;
    fchmod(file->descriptor, own.st_mode & file->permissions);
}

/* ---- Names ---- */

static char *temporary_name(const h5q_new_file *file, unsigned attempt, h5q_error *err) {
    return h5q_format(err, "%s/.h5quill-%ld-%u", file->folder, (long)getpid(), attempt);
}

/* Unlike mkstemp, this lets the umask decide the permissions. */
static int create_temporary(const h5q_new_file *file, mode_t permissions, char **name, h5q_error *err) {
    for (unsigned attempt = 0; (*name = temporary_name(file, attempt, err)); attempt++) {
        int descriptor = open(*name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, permissions);
        if (descriptor >= 0) return descriptor;
        bool is_taken = errno == EEXIST || fail_with_errno(err);
        free(*name);
        *name = NULL;
        if (!is_taken) break;
    }
    return -1;
}

/* A file that needs a name for a moment is private, so that nobody can open it in that moment. */
int h5q_open_scratch_file(const h5q_new_file *beside, h5q_error *err) {
    int descriptor = h5q_open_nameless(beside->folder, H5Q_ANYONE_READS_AND_WRITES);
    if (descriptor >= 0) return descriptor;
    char *name;
    descriptor = create_temporary(beside, ONLY_OWNER, &name, err);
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
    *file = (h5q_new_file){
        .descriptor = -1, .may_replace = may_replace, .permissions = H5Q_ANYONE_READS_AND_WRITES};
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
    if (!exists) return true;
    if (!note_predecessor(file, name, &old, err)) return false;
    inherit_access(file, file->descriptor);
    return true;
}

/* A file that was opened by name and then unlinked cannot be linked again, so it is copied. */
static bool copy_to_temporary(const h5q_new_file *file, char **name, h5q_error *err) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return fail_with_errno(err);
    int copy = create_temporary(file, file->has_predecessor ? ONLY_OWNER : file->permissions, name, err);
    if (copy < 0) return false;
    if (file->has_predecessor) {
        inherit_access(file, copy);
        inherit_owner(file, copy);
    }
    bool ok = copy_up(file->descriptor, copy, (uint64_t)status.st_size, 0, err) &&
              (file->skips_sync || fsync(copy) == 0 || fail_with_errno(err));
    return (close(copy) == 0 || fail_with_errno(err)) && ok;
}

/* `name` is NULL afterwards unless a file has it. */
static bool give_temporary_name(const h5q_new_file *file, char **name, h5q_error *err) {
    for (unsigned attempt = 0; (*name = temporary_name(file, attempt, err)); attempt++) {
        if (h5q_link_nameless(file->descriptor, *name)) {
            if (file->has_predecessor) inherit_owner(file, file->descriptor);
            return true;
        }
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
    if (!file->skips_sync) h5q_sync_folder(file);
    return true;
}

/* The file is whole either way, so a folder that cannot be synced is no failure. */
void h5q_sync_folder(const h5q_new_file *file) {
    int folder = open(file->folder, O_RDONLY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

void h5q_close_new_file(h5q_new_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    free(file->name);
    free(file->folder);
    free(file->acl);
    *file = (h5q_new_file){.descriptor = -1};
}
