/* Libraries that few runs need are loaded on first use, so that starting a process does not pay for them.
 * cmake/OnDemand.cmake finds them. With the library's own header included:
 *
 *     #define FUNCTIONS(F) F(ZSTD_decompress) F(ZSTD_isError)
 *     H5Q_SHARED_LIBRARY(zstd, H5Q_LIBZSTD, FUNCTIONS);
 *
 *     if (h5q_load_library(&zstd_library, err)) zstd.ZSTD_decompress(...);
 */
#ifndef H5Q_CORE_BASE_SHARED_LIBRARY_H
#define H5Q_CORE_BASE_SHARED_LIBRARY_H

#include "core/base/error.h"

#include <stdatomic.h>

typedef struct {
    const char *file;
    const char *const *names; /* of the functions, ended by NULL */
    void *pointers;           /* a struct with a pointer to each of them, in that order */
    atomic_bool is_loaded;
} h5q_shared_library;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names being declared */
#define H5Q_FUNCTION_POINTER(function) __typeof__(function) *function;
#define H5Q_FUNCTION_NAME(function) #function,

/* Define `name`, a struct of typed function pointers, and `name_library`, which fills it in. */
#ifdef H5Q_IS_LINKED /* see H5QUILL_LINK_CODECS in cmake/Filters.cmake */
#define H5Q_FUNCTION_ADDRESS(function) function,
#define H5Q_SHARED_LIBRARY(name, soname, FUNCTIONS)                                                          \
    static struct { FUNCTIONS(H5Q_FUNCTION_POINTER) } name = {FUNCTIONS(H5Q_FUNCTION_ADDRESS)};              \
    static h5q_shared_library name##_library = {.file = soname, .is_loaded = true}
#else
#define H5Q_SHARED_LIBRARY(name, soname, FUNCTIONS)                                                          \
    static struct { FUNCTIONS(H5Q_FUNCTION_POINTER) } name;                                                  \
    static const char *const name##_names[] = {FUNCTIONS(H5Q_FUNCTION_NAME) NULL};                           \
    static h5q_shared_library name##_library = {.file = soname, .names = name##_names, .pointers = &name}
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* Any thread may call this, as often as it likes; a library stays loaded. Fails with H5Q_UNSUPPORTED. */
bool h5q_load_library(h5q_shared_library *library, h5q_error *err);

#endif
