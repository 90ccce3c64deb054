/* Filter 300, from the range kept for tests. A chunk is a key byte, which must equal the one parameter, and
 * then the complement of each byte. The plugin fails if two calls overlap. */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { FLAG_REVERSE = 0x100 };

static size_t decode(size_t size, size_t *capacity, void **buffer) {
    unsigned char *in = *buffer, *out = malloc(size);
    if (!out) return 0;
    for (size_t i = 1; i < size; i++) out[i - 1] = (unsigned char)~in[i];
    free(in);
    *buffer = out;
    *capacity = size;
    return size - 1;
}

static size_t filter(unsigned flags, size_t value_count, const unsigned *values, size_t size,
                     size_t *capacity, void **buffer) {
    static atomic_int callers;
    if (!(flags & FLAG_REVERSE) || value_count != 1 || size == 0 || *(unsigned char *)*buffer != values[0])
        return 0;
    callers++;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); /* a chance for another thread to enter */
    return callers-- == 1 ? decode(size, capacity, buffer) : 0;
}

int H5PLget_plugin_type(void);
const void *H5PLget_plugin_info(void);

int H5PLget_plugin_type(void) {
    return 0;
}

const void *H5PLget_plugin_info(void) {
    static const struct {
        int version, id;
        unsigned has_encoder, has_decoder;
        const char *name;
        void *can_apply, *set_local;
        __typeof__(filter) *filter;
    } info = {1, 300, 0, 1, "negate", NULL, NULL, filter};
    return &info;
}
