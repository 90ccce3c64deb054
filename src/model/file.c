#include "model/file.h"

#include "base/url.h"
#include "format/superblock.h"
#include "model/drivers.h"
#include "model/options.h"

#include <inttypes.h>
#include <stdlib.h>

/* Idle files beyond this many are closed, so that 10,000 virtual sources need few descriptors. */
enum { MOST_AWAKE = 32 };

const char *h5q_version(void) {
    return H5Q_VERSION;
}

static void sleep_file(h5q_file *file) {
    if (file->space.store) file->space.store->close(file->space.store);
    file->space.store = NULL;
}

static void free_file(h5q_file *file) {
    if (!file) return;
    sleep_file(file);
    free(file->name);
    free(file->shown_name);
    free(file);
}

/* Older superblocks have no flag for being open, but their end is recorded only by a flush or a close. A few
 * bytes after it are padding, which sound files have. */
static void warn_of_surplus(const h5q_address_space *v) {
    enum { LONGEST_PADDING = 512 };
    if (v->info.size <= h5q_add(v->info.expected_size, LONGEST_PADDING)) return;
    h5q_error warning;
    h5q_set_error(
        h5q_clear(&warning), H5Q_CORRUPT, H5Q_NO_ADDRESS,
        "%" PRIu64
        " bytes lie past the file's recorded end; if it was never closed, its latest data is missing",
        v->info.size - v->info.expected_size);
    h5q_warn(v, warning.offset, warning.what);
}

static void warn_on_opening(const h5q_address_space *v, const h5q_opened *opened) {
    if (!h5q_ok(&opened->warning)) h5q_warn(v, opened->warning.offset, opened->warning.what);
    if (v->info.left_open)
        h5q_warn(v, H5Q_NO_ADDRESS,
                 "the file is open for writing or was never closed, so its latest data may be missing");
    else if (!opened->has_gaps)
        warn_of_surplus(v);
}

/* Takes the store, and closes it on failure. */
static h5q_file *new_file(h5q_file_set *set, const char *name, unsigned number, const h5q_opened *opened,
                          h5q_error *err) {
    h5q_store *store = opened->store;
    h5q_file *file = h5q_alloc(sizeof *file, err);
    if (!file) {
        store->close(store);
        return NULL;
    }
    *file = (h5q_file){.set = set,
                       .name = h5q_format(err, "%s", name),
                       .shown_name = h5q_format(err, "%s", name),
                       .identity = {store->identity[0], store->identity[1]}};
    if (file->shown_name) h5q_hide_secrets(file->shown_name);
    file->space = (h5q_address_space){.store = store,
                                      .options = &set->options,
                                      .info = {.name = file->shown_name,
                                               .number = number,
                                               .threads = set->options.threads,
                                               .revisions = opened->revisions}};
    if (!h5q_ok(err) || !h5q_read_superblock(&file->space, err)) {
        free_file(file);
        return NULL;
    }
    warn_on_opening(&file->space, opened);
    return file;
}

/* The set decides and not the name, so no local file leads to the network and no remote one to the disk. */
static h5q_opened open_named(const h5q_file_set *set, const char *name, h5q_driver driver, h5q_error *err) {
    if (!set->remote) return h5q_open_local(name, driver, &set->options, err);
    if (driver == H5Q_DRIVER_GUESS || driver == H5Q_DRIVER_SINGLE)
        return (h5q_opened){.store = h5q_remote_store(set->remote, name, err)};
    h5q_set_error(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS, "family, split, multi and onion files must be local");
    return (h5q_opened){0};
}

static h5q_file_set *new_set(const h5q_options *options, h5q_error *err) {
    h5q_options full;
    h5q_file_set *set =
        h5q_complete_options(options, &full, err) ? h5q_alloc_zeroed(1, sizeof *set, err) : NULL;
    if (!set) return NULL;
    pthread_mutex_init(&set->lock, NULL);
    set->options = full;
    return set;
}

static void free_set(h5q_file_set *set) {
    for (size_t i = 0; i < set->others.count; i++) free_file(((h5q_file **)set->others.items)[i]);
    free_file(set->root);
    h5q_close_remote(set->remote);
    h5q_vector_free(&set->others);
    h5q_map_free(&set->numbers);
    pthread_mutex_destroy(&set->lock);
    free(set);
}

/* Frees the set on failure. */
static h5q_file *open_root(h5q_file_set *set, const char *name, h5q_opened opened, h5q_error *err) {
    if (opened.store) set->root = new_file(set, name, 0, &opened, err);
    if (set->root && h5q_map_put(&set->numbers, set->root->identity[0], set->root->identity[1], 1, err))
        return set->root;
    free_set(set);
    return NULL;
}

h5q_file *h5q_open(const char *name, const h5q_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file_set *set = new_set(options, err);
    if (!set) return NULL;
    if (h5q_is_url(name)) set->remote = h5q_open_remote(name, &set->options, err);
    h5q_opened opened = h5q_ok(err) ? open_named(set, name, set->options.driver, err) : (h5q_opened){0};
    return open_root(set, name, opened, err);
}

h5q_file *h5q_open_memory(const void *bytes, size_t size, const h5q_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file_set *set = new_set(options, err);
    return set ? open_root(set, "", (h5q_opened){.store = h5q_memory_store(bytes, size, err)}, err) : NULL;
}

h5q_file *h5q_open_custom(h5q_read_fn *read, void *context, uint64_t size, const h5q_options *options,
                          h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file_set *set = new_set(options, err);
    if (!set) return NULL;
    h5q_store *store = h5q_custom_store(read, context, size, err);
    return open_root(set, "", h5q_open_single(store, &set->options, err), err);
}

void h5q_close(h5q_file *file) {
    if (file && file == file->set->root) free_set(file->set);
}

const h5q_file_info *h5q_describe_file(const h5q_file *file) {
    return &file->space.info;
}

static h5q_file *known_file(const h5q_file_set *set, uint64_t number) {
    return number ? ((h5q_file **)set->others.items)[number - 1] : set->root;
}

static h5q_file *add_file(h5q_file_set *set, const char *path, const h5q_opened *opened, h5q_error *err) {
    unsigned number = (unsigned)set->others.count + 1;
    h5q_file *file = new_file(set, path, number, opened, err);
    h5q_file **slot = file ? h5q_vector_push(&set->others, sizeof(void *), err) : NULL;
    if (!slot) {
        free_file(file);
        return NULL;
    }
    *slot = file;
    set->awake++;
    return h5q_map_put(&set->numbers, file->identity[0], file->identity[1], number + 1, err) ? file : NULL;
}

/* Reading the superblock again restores a cache image; what users have seen of the file stays as it is. */
static bool wake_file(h5q_file *file, h5q_error *err) {
    if (file->space.store) return true;
    h5q_address_space again = {.store = open_named(file->set, file->name, H5Q_DRIVER_GUESS, err).store,
                               .options = file->space.options};
    if (!again.store) return false;
    if (memcmp(again.store->identity, file->identity, sizeof file->identity) != 0)
        h5q_set_error(err, H5Q_IO, H5Q_NO_ADDRESS, "%s was replaced while it was being read",
                      file->shown_name);
    if (!h5q_ok(err) || !h5q_read_superblock(&again, err)) {
        again.store->close(again.store);
        return false;
    }
    file->space.store = again.store;
    file->set->awake++;
    return true;
}

h5q_file *h5q_file_at_path(h5q_file_set *set, const char *path, h5q_error *err) {
    h5q_opened opened = open_named(set, path, H5Q_DRIVER_GUESS, err);
    h5q_store *store = opened.store;
    if (!store) return NULL;
    pthread_mutex_lock(&set->lock);
    uint64_t known = h5q_map_get(&set->numbers, store->identity[0], store->identity[1]);
    if (known) store->close(store);
    h5q_file *file = known ? known_file(set, known - 1) : add_file(set, path, &opened, err);
    if (file && !wake_file(file, err)) file = NULL;
    if (file) file->users++;
    pthread_mutex_unlock(&set->lock);
    return file;
}

h5q_file *h5q_file_numbered(h5q_file_set *set, unsigned number, h5q_error *err) {
    pthread_mutex_lock(&set->lock);
    h5q_file *file = number <= set->others.count ? known_file(set, number) : NULL;
    if (!file)
        h5q_set_error(err, H5Q_CORRUPT, H5Q_NO_ADDRESS, "a variable-length value has a bad heap index");
    if (file && !wake_file(file, err)) file = NULL;
    if (file) file->users++;
    pthread_mutex_unlock(&set->lock);
    return file;
}

h5q_file *h5q_retain_file(h5q_file *file) {
    if (file == file->set->root) return file;
    pthread_mutex_lock(&file->set->lock);
    file->users++;
    pthread_mutex_unlock(&file->set->lock);
    return file;
}

void h5q_release_file(h5q_file *file) {
    if (!file || file == file->set->root) return;
    pthread_mutex_lock(&file->set->lock);
    if (--file->users == 0 && file->set->awake > MOST_AWAKE) {
        sleep_file(file);
        file->set->awake--;
    }
    pthread_mutex_unlock(&file->set->lock);
}
