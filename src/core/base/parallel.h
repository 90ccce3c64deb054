/* Numbered tasks on several threads. Threads live for one call, so an idle library holds none. */
#ifndef H5Q_CORE_BASE_PARALLEL_H
#define H5Q_CORE_BASE_PARALLEL_H

#include "core/base/system.h"

#include <stdbool.h>
#include <stdint.h>

enum { H5Q_MAX_THREADS = 256 };

/* Returns false to cancel the tasks that have not started. */
typedef bool h5q_task_fn(void *context, uint64_t task, unsigned slot);

/* Run tasks 0 to count - 1 in any order. Tasks that run at once have different slots, below `threads`.
 * The calling thread takes part, and does everything if no other can start. False if cancelled. */
bool h5q_run_tasks(unsigned threads, uint64_t count, h5q_task_fn *work, void *context);

/* The same, but `finish` follows each task's `work`, one at a time and in task order. A task keeps its
 * slot, which is below twice `threads`, until it is finished. */
bool h5q_run_ordered(unsigned threads, uint64_t count, h5q_task_fn *work, h5q_task_fn *finish, void *context);

#endif
