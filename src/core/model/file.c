#include "core/model/file.h"

#include "core/base/url.h"
#include "core/format/superblock.h"
#include "core/model/options.h"
#include "core/model/path_index.h"
#include "core/read/editing.h"
#include "core/read/read_cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *h5q_version(void) {
    return H5Q_VERSION;
}

void h5q_free_file(h5q_file *file) {
    if (!file) return;
    h5q_close_store(file->space.store);
    h5q_free_path_indexes(file->path_indexes);
    free(file->name);
    free(file->shown_name);
    free(file);
}

void h5q_warn_on_opening(const h5q_file *file, const h5q_opened *opened) {
    const h5q_address_space *space = &file->space;
    if (!h5q_ok(&opened->warning)) h5q_warn(space, opened->warning.offset, opened->warning.what);
    h5q_error warning;
    h5q_clear(&warning);
    if (space->info.left_open)
        h5q_fail_because(
            &warning, H5Q_CORRUPT, H5Q_CAUSE_NEVER_CLOSED,
            "the file is open for writing or was never closed, so its latest data may be missing");
    else if (!opened->has_gaps && h5q_seems_unclosed(space))
        h5q_fail_because(&warning, H5Q_CORRUPT, H5Q_CAUSE_NEVER_CLOSED,
                         "%" PRIu64 " bytes lie past the file's recorded end; if it was never closed, its "
                         "latest data is missing",
                         space->info.size - space->info.expected_size);
    if (!h5q_ok(&warning)) h5q_give_warning(space, &warning);
}

/* Put the current folder in front of a relative path, so that the file and those beside it are still found
 * after a chdir. A folder that cannot be reached from the root stays unnamed. */
static void set_names(h5q_file *file, h5q_file_name name, h5q_error *err) {
    char folder[PATH_MAX];
    bool is_relative = !file->set->remote && name.path[0] && name.path[0] != '/';
    if (is_relative && getcwd(folder, sizeof folder) && access(folder, X_OK) == 0) {
        file->name = h5q_format(err, "%s/%s", folder, name.path);
        file->anchor_length = strlen(folder) + 1;
    } else {
        file->name = h5q_format(err, "%s", name.path);
        file->anchor_length = name.anchor_length;
    }
    file->shown_name = h5q_format(err, "%s", name.path + name.anchor_length);
    if (file->shown_name) h5q_hide_secrets(file->shown_name);
}

h5q_file *h5q_load_file(h5q_file_set *set, h5q_file_name name, const h5q_opened *opened, h5q_error *err) {
    h5q_store *store = opened->store;
    h5q_file *file = h5q_alloc(sizeof *file, err);
    if (!file) {
        h5q_close_store(store);
        return NULL;
    }
    *file = (h5q_file){
        .set = set, .identity = {store->identity[0], store->identity[1]}, .version = store->version};
    set_names(file, name, err);
    file->space = (h5q_address_space){.store = store,
                                      .sound_blocks = &file->sound_blocks,
                                      .options = &set->options,
                                      .info = {.name = file->shown_name,
                                               .absolute_name = set->remote ? file->shown_name : file->name,
                                               .device = store->identity[0],
                                               .inode = store->identity[1],
                                               .threads = set->options.threads,
                                               .revisions = opened->revisions}};
    if (opened->lacks_superblock) h5q_assume_superblock(&file->space);
    if (h5q_ok(err) && (opened->lacks_superblock || h5q_read_superblock(&file->space, err))) return file;
    h5q_free_file(file);
    return NULL;
}

/* The set, and not the name, decides whether a file is remote, so no local file leads to the network and no
 * remote one to the disk. */
h5q_opened h5q_open_named(const h5q_file_set *set, const char *name, h5q_driver driver, h5q_error *err) {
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
    set->options = full;
    set->read_cache = h5q_open_read_cache(&set->options, err);
    if (!set->read_cache) {
        free(set);
        return NULL;
    }
    h5q_init_lock(&set->lock);
    return set;
}

static void free_set(h5q_file_set *set) {
    for (size_t i = 0; i < set->others.count; i++) h5q_free_file(((h5q_file **)set->others.items)[i]);
    h5q_free_file(set->root);
    h5q_close_remote(set->remote);
    h5q_close_read_cache(set->read_cache);
    h5q_vector_free(&set->others);
    h5q_map_free(&set->numbers);
    h5q_map_free(&set->versions);
    h5q_vector_free(&set->origins);
    h5q_map_free(&set->tags);
    h5q_destroy_lock(&set->lock);
    free(set);
}

/* Frees the set on failure. */
static h5q_file *open_root(h5q_file_set *set, const char *name, h5q_opened opened, h5q_error *err) {
    if (opened.store) set->root = h5q_load_file(set, (h5q_file_name){name, 0}, &opened, err);
    if (set->root && !opened.is_for_editing) h5q_warn_on_opening(set->root, &opened);
    if (set->root && h5q_map_put(&set->numbers, set->root->identity[0], set->root->identity[1], 1, err))
        return set->root;
    free_set(set);
    return NULL;
}

static h5q_file *open_by_name(const char *name, const h5q_options *options, bool lacks_superblock,
                              h5q_error *err) {
    h5q_file_set *set = new_set(options, err);
    if (!set) return NULL;
    if (h5q_is_url(name)) set->remote = h5q_open_remote(name, &set->options, err);
    h5q_opened opened = h5q_ok(err) ? h5q_open_named(set, name, set->options.driver, err) : (h5q_opened){0};
    opened.lacks_superblock = lacks_superblock;
    return open_root(set, name, opened, err);
}

h5q_file *h5q_open(const char *name, const h5q_options *options, h5q_error *error) {
    h5q_error spare;
    return open_by_name(name, options, false, h5q_begin(error, &spare));
}

h5q_file *h5q_open_without_superblock(const char *name, const h5q_options *options, h5q_error *err) {
    return open_by_name(name, options, true, err);
}

h5q_file *h5q_open_memory(const void *bytes, size_t size, const h5q_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_file_set *set = new_set(options, err);
    return set ? open_root(set, "", (h5q_opened){.store = h5q_memory_store(bytes, size, err)}, err) : NULL;
}

h5q_file *h5q_open_store(h5q_store *store, const h5q_options *options, bool lacks_superblock,
                         h5q_error *err) {
    h5q_file_set *set = store ? new_set(options, err) : NULL;
    if (!set) {
        h5q_close_store(store);
        return NULL;
    }
    h5q_opened opened = h5q_open_single(store, &set->options, err);
    opened.lacks_superblock = lacks_superblock;
    return open_root(set, "", opened, err);
}

h5q_file *h5q_open_custom(h5q_read_fn *read, void *context, uint64_t size, const h5q_options *options,
                          h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    return h5q_open_store(h5q_custom_store(read, context, size, err), options, false, err);
}

h5q_file *h5q_open_for_editing(const char *name, h5q_store *store, const h5q_options *options,
                               h5q_error *err) {
    h5q_file_set *set = new_set(options, err);
    return set ? open_root(set, name, (h5q_opened){.store = store, .is_for_editing = true}, err) : NULL;
}

/* An editor commits, lets go of the file, and then calls this again. */
void h5q_close(h5q_file *file) {
    if (file && file->space.editor)
        file->space.editor->close(file);
    else if (file && file == file->set->root)
        free_set(file->set);
}

const h5q_file_info *h5q_describe_file(const h5q_file *file) {
    return &file->space.info;
}
