/* The commit log: the writes in place that a commit has yet to finish. It lies past the file's recorded end,
 * and only while a commit is under way that one write cannot make. Its signature is "H5QL", and its body
 * lists the writes, sorted by address and then in the order in which they are made:
 *
 *     8  address
 *     4  size
 *        the bytes before the write
 *        the bytes after it
 *
 * Two writes have the same address and size, or else do not overlap. A log counts only if each byte that it
 * covers has one of the values that it gives. Otherwise another program has changed the file since. */
#ifndef H5Q_CORE_FORMAT_COMMIT_LOG_H
#define H5Q_CORE_FORMAT_COMMIT_LOG_H

#include "core/format/address_space.h"
#include "core/format/encoding.h"

void h5q_log_write(h5q_image *log, uint64_t address, size_t size, const uint8_t *before,
                   const uint8_t *after);
void h5q_end_commit_log(h5q_image *log);

/* If the file ends in a log that counts, append to `patches` the h5q_patch of each last write, and return the
 * offset where the log starts. Otherwise return 0. */
uint64_t h5q_read_commit_log(const h5q_address_space *space, h5q_vector *patches, h5q_error *err);

/* Let space->store show the file as that log leaves it. False if there is none, and on failure. */
bool h5q_apply_commit_log(h5q_address_space *space, h5q_error *err);

#endif
