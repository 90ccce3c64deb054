/* The external files of a set: one struct for each, however it is named, and few of them open at once.
 * Files are opened and closed outside the set's lock, so two threads may open one; the loser closes its own.
 */
#include "core/base/checksum.h"
#include "core/format/superblock.h"
#include "core/model/file.h"

#include <assert.h>

/* Idle files beyond this many are closed, so that 10,000 virtual sources need few descriptors. */
enum { MOST_AWAKE = 32 };

static h5q_file *known_file(const h5q_file_set *set, uint64_t number) {
    return number ? ((h5q_file **)set->others.items)[number - 1] : set->root;
}

/* Under the lock. */
static h5q_file *file_with_identity(const h5q_file_set *set, const uint64_t *identity) {
    uint64_t number_plus_one = h5q_map_get(&set->numbers, identity[0], identity[1]);
    return number_plus_one ? known_file(set, number_plus_one - 1) : NULL;
}

/* Under the lock. The file gets its first user. */
static bool add_file(h5q_file_set *set, h5q_file *file, h5q_error *err) {
    h5q_file **slot = h5q_vector_push(&set->others, sizeof(void *), err);
    if (!slot) return false;
    if (!h5q_map_put(&set->numbers, file->identity[0], file->identity[1], set->others.count + 1, err)) {
        set->others.count--;
        return false;
    }
    *slot = file;
    file->space.info.number = (unsigned)set->others.count;
    file->users = 1;
    set->awake++;
    return true;
}

static bool retain_if_awake(h5q_file *file) {
    if (file == file->set->root) return true;
    h5q_take_lock(&file->set->lock);
    bool is_awake = file->space.store != NULL;
    if (is_awake) file->users++;
    h5q_drop_lock(&file->set->lock);
    return is_awake;
}

/* Takes `store`, which is newly opened. The superblock is read again to restore a cache image, without
 * repeating its warnings; what users have seen of the file stays as it is. */
static h5q_file *wake_with(h5q_file *file, h5q_store *store, h5q_error *err) {
    h5q_options silent = file->set->options;
    silent.warn = NULL;
    h5q_address_space again = {.store = store, .options = &silent};
    if (memcmp(store->identity, file->identity, sizeof file->identity) != 0)
        h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED, "%s was replaced while it was being read",
                         file->shown_name);
    if (store->version != file->version && store->is_live) *store->is_live = true;
    if (store->version != file->version && !store->is_live)
        h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED, "%s changed while it was open",
                         file->shown_name);
    if (!h5q_ok(err) || !h5q_read_superblock(&again, err)) {
        h5q_close_store(again.store);
        return NULL;
    }
    h5q_take_lock(&file->set->lock);
    bool is_first = !file->space.store;
    if (is_first) {
        file->space.store = again.store;
        file->set->awake++;
    }
    file->users++;
    h5q_drop_lock(&file->set->lock);
    if (!is_first) h5q_close_store(again.store);
    return file;
}

h5q_file *h5q_wake_file(h5q_file *file, h5q_error *err) {
    if (retain_if_awake(file)) return file;
    h5q_store *store = h5q_open_named(file->set, file->name, H5Q_DRIVER_GUESS, err).store;
    return store ? wake_with(file, store, err) : NULL;
}

bool h5q_check_same_as_before(h5q_file_set *set, const char *path, const h5q_store *store, bool is_raw,
                              h5q_error *err) {
    /* A relative path may lead elsewhere after a chdir. */
    if (set->remote || path[0] != '/' || set->options.follow_writer) return true;
    size_t length = strlen(path), half = length / 2;
    uint64_t hash = (uint64_t)h5q_lookup3(path, length) << 32 | h5q_lookup3(path + half, length - half);
    /* An HDF5 file keeps its own version, and may have a SWMR writer. */
    uint64_t found = h5q_add_to_version(h5q_add_to_version(0, store->identity[0]), store->identity[1]);
    if (is_raw) found = h5q_add_to_version(found, store->version);
    h5q_take_lock(&set->lock);
    uint64_t before = h5q_map_get(&set->versions, hash, is_raw);
    bool is_noted = before || h5q_map_put(&set->versions, hash, is_raw, found, err);
    h5q_drop_lock(&set->lock);
    return is_noted &&
           (!before || before == found ||
            h5q_fail_because(err, H5Q_IO, H5Q_CAUSE_FILE_CHANGED, "the file changed while it was open"));
}

h5q_file *h5q_file_named(h5q_file_set *set, h5q_file_name name, h5q_error *err) {
    h5q_opened opened = h5q_open_named(set, name.path, H5Q_DRIVER_GUESS, err);
    if (!opened.store || !h5q_check_same_as_before(set, name.path, opened.store, false, err)) {
        h5q_close_store(opened.store);
        return NULL;
    }
    h5q_take_lock(&set->lock);
    h5q_file *known = file_with_identity(set, opened.store->identity);
    h5q_drop_lock(&set->lock);
    if (known) {
        if (!retain_if_awake(known)) return wake_with(known, opened.store, err);
        h5q_close_store(opened.store);
        return known;
    }

    h5q_file *file = h5q_load_file(set, name, &opened, err);
    if (!file) return NULL;
    h5q_take_lock(&set->lock);
    known = file_with_identity(set, file->identity);
    bool is_added = !known && add_file(set, file, err);
    h5q_drop_lock(&set->lock);
    if (is_added) {
        h5q_warn_on_opening(file, &opened);
        return file;
    }
    h5q_free_file(file);
    return known ? h5q_wake_file(known, err) : NULL;
}

h5q_file *h5q_file_numbered(h5q_file_set *set, unsigned number, h5q_error *err) {
    h5q_take_lock(&set->lock);
    assert(number <= set->others.count);
    h5q_file *file = known_file(set, number);
    h5q_drop_lock(&set->lock);
    return h5q_wake_file(file, err);
}

const char *h5q_name_for_references(const h5q_file *file) {
    return file->set->remote ? file->shown_name : file->name;
}

unsigned h5q_number_of_remote_file(h5q_file_set *set, const char *name) {
    if (!set->remote) return 0;
    h5q_take_lock(&set->lock);
    size_t number = set->others.count;
    while (number && strcmp(known_file(set, number)->shown_name, name) != 0) number--;
    h5q_drop_lock(&set->lock);
    return (unsigned)number;
}

h5q_file *h5q_retain_file(h5q_file *file) {
    bool is_awake = retain_if_awake(file);
    assert(is_awake);
    (void)is_awake;
    return file;
}

void h5q_release_file(h5q_file *file) {
    if (!file || file == file->set->root) return;
    h5q_file_set *set = file->set;
    h5q_store *idle = NULL;
    h5q_take_lock(&set->lock);
    assert(file->users > 0);
    if (--file->users == 0 && set->awake > MOST_AWAKE) {
        idle = file->space.store;
        file->space.store = NULL;
        set->awake--;
    }
    h5q_drop_lock(&set->lock);
    h5q_close_store(idle);
}
