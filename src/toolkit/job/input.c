#include "toolkit/job/input.h"

#include "core/base/url.h"
#include "core/model/file.h"

#include <errno.h>
#include <fcntl.h>

static h5q_store *store_of(const h5q_byte_source *bytes, h5q_error *err) {
    if (bytes->read) return h5q_custom_store(bytes->read, bytes->context, bytes->size, err);
    int descriptor = fcntl(bytes->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor >= 0) return h5q_descriptor_store(descriptor, err);
    h5q_set_system_error(err, errno, H5Q_NO_ADDRESS);
    return NULL;
}

h5q_file *h5q_open_input(const char *name, const h5q_byte_source *bytes, const h5q_options *options,
                         h5q_error *err) {
    if (!bytes) return h5q_open(name, options, err);
    return h5q_open_store(store_of(bytes, h5q_clear(err)), options, false, err);
}

h5q_file *h5q_open_input_without_superblock(const char *name, const h5q_byte_source *bytes,
                                            const h5q_options *options, h5q_error *err) {
    if (!bytes) return h5q_open_without_superblock(name, options, h5q_clear(err));
    return h5q_open_store(store_of(bytes, h5q_clear(err)), options, true, err);
}

const char *h5q_name_to_show(const char *name, h5q_arena *arena, h5q_error *err) {
    char *copy = h5q_arena_copy(arena, name, strlen(name), err);
    if (copy) h5q_hide_secrets(copy);
    return copy;
}
