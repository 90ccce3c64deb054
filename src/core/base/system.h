/* All that we use of a system beyond POSIX. Each call is a hint, or may fail and leave its caller a portable
 * way, so a new system needs nothing here. Define H5Q_POSIX_ONLY to test those ways on Linux. */
#ifndef H5Q_CORE_BASE_SYSTEM_H
#define H5Q_CORE_BASE_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* The cores that this process may run on. */
unsigned h5q_usable_cores(void);
/* Have a thread that was just created start at once. */
void h5q_move_to_another_core(pthread_t thread);
/* For a program's main(): let the heap of each thread grow in few steps. */
void h5q_grow_heaps_in_large_steps(void);

/* A file in that folder that has no name, or -1. */
int h5q_open_nameless(const char *folder, mode_t permissions);
/* Give such a file its first name. False with errno set. */
bool h5q_link_nameless(int descriptor, const char *name);
/* The size of a file's access control list, or 0 if it has none. Unless `size` is 0, it goes to `acl`. */
size_t h5q_read_acl(const char *name, void *acl, size_t size);
/* Give a file such a list or, with a `size` of 0, take away any that it has. */
bool h5q_set_acl(int descriptor, const void *acl, size_t size);
/* Move a file's contents up by `size` bytes without copying them. */
bool h5q_insert_blocks(int descriptor, uint64_t size);
/* Let the disk begin on what has been written, so that the final sync has less to wait for. */
void h5q_start_syncing(int descriptor);
/* As fstat, by the quickest way. */
int h5q_fstat(int descriptor, struct stat *status);
/* As fsync, but it may leave out the file's times. False with errno set. */
bool h5q_sync_contents(int descriptor);
/* The exclusive lock that libhdf5 takes, without waiting. False with errno set. Every system with libhdf5 has
 * it. */
bool h5q_lock_whole_file(int descriptor);
void h5q_unlock_whole_file(int descriptor);
/* True only if the system can tell that no process has the file open for writing. */
bool h5q_has_no_writer(const char *name);
/* When the file was last written, in nanoseconds since 1970. */
uint64_t h5q_modification_time(const struct stat *status);
/* The earliest such time that a write could get from now on. The system's clock for files may tick slowly. */
uint64_t h5q_file_clock(void);
/* Whether a write that follows an fstat gets a new time even within one tick of that clock. */
bool h5q_has_fine_file_times(int descriptor);
/* Have the file system set aside the blocks for a large write, where that is quicker than finding them one
 * page at a time. The file's size stays. */
void h5q_prepare_large_write(int descriptor, uint64_t offset, size_t size);
/* Ask for huge pages under memory that is about to be filled, as they cost far fewer page faults. */
void h5q_prefer_huge_pages(void *memory, size_t size);
/* If the descriptor is a pipe's, let it hold that many bytes. */
void h5q_widen_pipe(int descriptor, int size);

#endif
