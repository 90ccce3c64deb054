/* A store that follows a file while another process writes it.
 *
 * It starts as the pinned file does. Once it finds that the file has changed, it is "live" for good: it gives
 * the bytes that the file has now, and shields its reader from writes that are half done. It then caches
 * nothing, as an old index node beside a new header would hide chunks. Bytes from two moments need not fit
 * together, so whoever reads a live store must see to that; read/follow.h does it for values. */
#ifndef H5Q_CORE_IO_LIVE_H
#define H5Q_CORE_IO_LIVE_H

#include "core/io/store.h"

/* Takes `inner`, and closes it on failure too. Its `check` never fails, but finds out whether it is live. If
 * `inner` is not pinned, nothing tells of a change: every read is then shielded, and `is_live` is NULL. */
h5q_store *h5q_live_store(h5q_store *inner, bool caches, h5q_error *err);

#endif
