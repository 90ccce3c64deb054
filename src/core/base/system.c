#define _GNU_SOURCE
#include "core/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif
#ifdef __linux__
#include <sys/xattr.h>
#endif

static unsigned online_cores(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 1 ? (unsigned)online : 1;
}

/* glibc grows a thread's heap by a page or so at a time, and each step interrupts the other threads.
 * Room that is reserved and never touched takes no memory. */
void h5q_grow_heaps_in_large_steps(void) {
#ifdef __GLIBC__
    enum { STEP = 8 << 20 };
    mallopt(M_TOP_PAD, STEP);
    mallopt(M_MMAP_THRESHOLD, STEP); /* which no longer adapts once the other is set */
#endif
}

#if defined(__linux__) && !defined(H5Q_POSIX_ONLY)
unsigned h5q_usable_cores(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return online_cores();
    return (unsigned)CPU_COUNT(&allowed);
}

/* Linux may queue a new thread behind its parent and take milliseconds to move it, which is as long as many
 * of our threads live. Barring this core for an instant moves it at once, and leaves it free to return. */
void h5q_move_to_another_core(pthread_t thread) {
    cpu_set_t allowed, others;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    others = allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

int h5q_open_nameless(const char *folder, mode_t permissions) {
    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, permissions);
}

bool h5q_link_nameless(int descriptor, const char *name) {
    char path[sizeof "/proc/self/fd/-2147483648"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static const char acl_attribute[] = "system.posix_acl_access";

size_t h5q_read_acl(const char *name, void *acl, size_t size) {
    ssize_t found = getxattr(name, acl_attribute, acl, size);
    return found > 0 ? (size_t)found : 0;
}

bool h5q_set_acl(int descriptor, const void *acl, size_t size) {
    if (size) return fsetxattr(descriptor, acl_attribute, acl, size, 0) == 0;
    return fremovexattr(descriptor, acl_attribute) == 0 || errno == ENODATA || errno == ENOTSUP;
}

bool h5q_insert_blocks(int descriptor, uint64_t size) {
    return fallocate(descriptor, FALLOC_FL_INSERT_RANGE, 0, (off_t)size) == 0;
}

void h5q_start_syncing(int descriptor) {
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

/* Elsewhere it may cost more than it saves, or turn off compression, as on Btrfs. */
void h5q_prepare_large_write(int descriptor, uint64_t offset, size_t size) {
    struct statfs volume;
    if (fstatfs(descriptor, &volume) == 0 && (uint32_t)volume.f_type == EXT4_SUPER_MAGIC)
        fallocate(descriptor, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

void h5q_prefer_huge_pages(void *memory, size_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t before = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= before + HUGE_PAGE)
        madvise((char *)memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void h5q_widen_pipe(int descriptor, int size) {
    fcntl(descriptor, F_SETPIPE_SZ, size);
}

/* Linux 6.13 brought "multigrain timestamps" to these file systems. */
bool h5q_has_fine_file_times(int descriptor) {
    struct utsname system;
    struct statfs volume;
    if (uname(&system) != 0 || fstatfs(descriptor, &volume) != 0) return false;
    char *rest;
    long major = strtol(system.release, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    uint32_t type = (uint32_t)volume.f_type;
    return (major > 6 || (major == 6 && minor >= 13)) &&
           (type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
            type == TMPFS_MAGIC);
}
#else
unsigned h5q_usable_cores(void) {
    return online_cores();
}

void h5q_move_to_another_core(pthread_t thread) {
    (void)thread;
}

int h5q_open_nameless(const char *folder, mode_t permissions) {
    (void)folder, (void)permissions;
    return -1;
}

bool h5q_link_nameless(int descriptor, const char *name) {
    (void)descriptor, (void)name;
    errno = ENOTSUP;
    return false;
}

size_t h5q_read_acl(const char *name, void *acl, size_t size) {
    (void)name, (void)acl, (void)size;
    return 0;
}

bool h5q_set_acl(int descriptor, const void *acl, size_t size) {
    (void)descriptor, (void)acl;
    return size == 0;
}

bool h5q_insert_blocks(int descriptor, uint64_t size) {
    (void)descriptor, (void)size;
    return false;
}

void h5q_start_syncing(int descriptor) {
    (void)descriptor;
}

void h5q_prepare_large_write(int descriptor, uint64_t offset, size_t size) {
    (void)descriptor, (void)offset, (void)size;
}

void h5q_prefer_huge_pages(void *memory, size_t size) {
    (void)memory, (void)size;
}

void h5q_widen_pipe(int descriptor, int size) {
    (void)descriptor, (void)size;
}

bool h5q_has_fine_file_times(int descriptor) {
    (void)descriptor;
    return false;
}
#endif

/* Some versions of glibc go by way of fstatat and an empty path, which takes a seventh longer. On these two
 * processors its struct is the kernel's. */
int h5q_fstat(int descriptor, struct stat *status) {
#if defined(__linux__) && defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__)) &&              \
    !defined(H5Q_POSIX_ONLY)
    return (int)syscall(SYS_fstat, descriptor, status);
#else
    return fstat(descriptor, status);
#endif
}

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t h5q_modification_time(const struct stat *status) {
#ifdef __APPLE__
    return nanoseconds(status->st_mtimespec);
#else
    return nanoseconds(status->st_mtim);
#endif
}

uint64_t h5q_file_clock(void) {
    struct timespec now;
#ifdef CLOCK_REALTIME_COARSE
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
#else
    clock_gettime(CLOCK_REALTIME, &now);
#endif
    return nanoseconds(now);
}

bool h5q_sync_contents(int descriptor) {
#ifdef __APPLE__
    /* There, fsync leaves the data in the drive's own cache. */
    return fcntl(descriptor, F_FULLFSYNC) == 0 || fsync(descriptor) == 0;
#else
    return fdatasync(descriptor) == 0;
#endif
}

bool h5q_lock_whole_file(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0;
}

void h5q_unlock_whole_file(int descriptor) {
    flock(descriptor, LOCK_UN);
}

/* A lease for reading is granted only while the file has no writer. A writer that comes in the moment that we
 * hold it raises a signal, which is made one that is ignored by default. */
bool h5q_has_no_writer(const char *name) {
#if defined(__linux__) && !defined(H5Q_POSIX_ONLY)
    int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return false;
    bool is_granted = fcntl(descriptor, F_SETSIG, SIGURG) == 0 && fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0;
    close(descriptor);
    return is_granted;
#else
    (void)name;
    return false;
#endif
}
