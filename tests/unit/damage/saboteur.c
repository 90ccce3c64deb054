#include "saboteur.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

saboteur allocations, reads;
atomic_long live_blocks;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker sets these names. */
__typeof__(malloc) __wrap_malloc, __real_malloc;
__typeof__(calloc) __wrap_calloc, __real_calloc;
__typeof__(realloc) __wrap_realloc, __real_realloc;
__typeof__(free) __wrap_free, __real_free;
__typeof__(pread) __wrap_pread64, __real_pread64;

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size) {
    return is_doomed(&allocations) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_doomed(&allocations) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block) return __wrap_malloc(size);
    return is_doomed(&allocations) ? NULL : __real_realloc(block, size);
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}

ssize_t __wrap_pread64(int descriptor, void *buffer, size_t count, off_t offset) {
    if (!is_doomed(&reads)) return __real_pread64(descriptor, buffer, count, offset);
    errno = EIO;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
