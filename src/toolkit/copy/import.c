#include "toolkit/copy/import.h"

#include "core/base/url.h"
#include "core/model/has_attribute.h"
#include "core/model/options.h"
#include "core/model/path_names.h"
#include "core/model/walk.h"
#include "core/read/editing.h"
#include "toolkit/copy/copier.h"
#include "toolkit/text/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* An object that was asked for. The import holds a handle of each of the two objects. */
typedef struct {
    h5q_object *source, *group;
    char *path;
} request;

struct h5q_import {
    h5q_file *source, *target;
    h5q_copy_options options;
    bool names_types;
    h5q_progress progress;
    h5q_copy_settings settings;
    h5q_copy_output output;
    h5q_copier *copier;
    h5q_vector requests;
    h5q_map merged;  /* the addresses of the source's groups that are */
    h5q_map members; /* the addresses of all that the requests lead to; made on first use */
    h5q_error loss;  /* that stopped the copier */
    char folder[PATH_MAX];
};

static const request *request_at(const h5q_import *import, size_t index) {
    return (const request *)import->requests.items + index;
}

/* ---- What lies outside the requests ---- */

static h5q_walk_choice note_member(void *context, const h5q_visit *visit) {
    h5q_import *import = context;
    if (visit->link && visit->link->link != H5Q_HARD_LINK) return H5Q_WALK_PAST;
    uint64_t address = visit->link ? visit->link->address : visit->object->info.address;
    bool is_new = h5q_map_add(&import->members, 0, address, &import->loss);
    return is_new && !(import->options.is_shallow && visit->link) ? H5Q_WALK_INTO : H5Q_WALK_PAST;
}

static bool is_outside(void *context, const h5q_file *file, uint64_t address) {
    h5q_import *import = context;
    if (import->members.count == 0)
        for (size_t i = 0; i < import->requests.count; i++)
            h5q_walk(&(h5q_walker){.enter = note_member, .context = import, .skims_leaves = true},
                     request_at(import, i)->source, "");
    return file != import->source || !h5q_map_get(&import->members, 0, address);
}

/* A reference to the root means the file, which is not to come along whole. */
static bool follows_reference(void *context, h5q_file *file, uint64_t address, h5q_error *err) {
    h5q_import *import = context;
    if (!is_outside(import, file, address)) return true;
    if (import->options.references == H5Q_DROP_OUTER_REFERENCES) return false;
    bool stays = file == import->target && import->options.references == H5Q_KEEP_OUTER_REFERENCES;
    if (file == import->source && (stays || address == file->space.info.root_address))
        h5q_substitute_in_import(import, address, stays ? address : import->target->space.info.root_address,
                                 err);
    return true;
}

/* ---- Virtual sources in the dataset's own file ---- */

/* The rest of `path` if it is `prefix` or lies below it, and else NULL. */
static const char *path_below(const char *path, const char *prefix) {
    path += strspn(path, "/");
    prefix += strspn(prefix, "/");
    size_t length = strlen(prefix);
    if (length == 0) return path;
    bool is_below = strncmp(path, prefix, length) == 0 && (path[length] == '/' || !path[length]);
    return is_below ? path + length : NULL;
}

/* A mapping's names are patterns, in which a percent sign is doubled. */
static void append_literal(h5q_textbuf *pattern, const char *text) {
    for (; *text; text++) h5q_text_add(pattern, *text == '%' ? "%%" : (char[]){*text, '\0'});
}

/* Append the path that a source at `path` has in the target, if it is copied. */
static bool append_new_path(const h5q_import *import, const char *path, h5q_textbuf *out) {
    bool is_copied = false;
    for (size_t i = 0; i < import->requests.count && !is_copied; i++) {
        const request *r = request_at(import, i);
        char *old = h5q_path_of(import->source, r->source->info.address, NULL);
        char *group = r->group ? h5q_path_of(import->target, r->group->info.address, NULL) : NULL;
        const char *rest = old ? path_below(path, old) : NULL;
        is_copied = rest && (group || r->path[0] == '/');
        if (is_copied) {
            if (r->path[0] != '/') append_literal(out, strcmp(group, "/") == 0 ? "" : group);
            if (r->path[0] != '/') h5q_text_char(out, '/');
            append_literal(out, r->path);
            if (rest[0] && rest[0] != '/' && r->path[strlen(r->path) - 1] != '/') h5q_text_char(out, '/');
            h5q_text_add(out, rest);
        }
        free(old);
        free(group);
    }
    return is_copied;
}

/* Such a source is taken from its copy if there is one, and else from the file that it stays in. */
static bool redirect(h5q_import *import, h5q_mapping *mapping, h5q_error *err) {
    h5q_textbuf name = {0};
    bool is_copied = append_new_path(import, mapping->dataset, &name);
    const char *original = import->source->space.info.absolute_name;
    if (!is_copied && import->source == import->target) return true;
    if (!is_copied && (!original[0] || h5q_is_url(original)))
        return h5q_fail(err, H5Q_UNSUPPORTED, H5Q_NO_ADDRESS,
                        "its virtual source %s is not copied with it, and lies in no file on disk",
                        mapping->dataset);
    if (!is_copied)
        append_literal(&name, import->output.folder ? original + h5q_folder_length(original) : original);
    const char *kept = h5q_text_is_whole(&name, err)
                           ? h5q_arena_copy(&import->copier->names, name.data, name.size, err)
                           : NULL;
    h5q_text_free(&name);
    if (kept && is_copied) mapping->dataset = kept;
    if (kept && !is_copied) mapping->file = h5q_name_for_copy(import->copier, kept, H5Q_SOURCE_FILE, err);
    return h5q_ok(err);
}

static bool choose_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    h5q_import *import = context;
    h5q_mapping *mappings = (h5q_mapping *)storage->mappings; /* the copier has made them its own */
    for (size_t i = 0; i < storage->mapping_count && h5q_ok(&import->loss); i++)
        if (h5q_is_own_file(&mappings[i]) && !redirect(import, &mappings[i], &import->loss))
            h5q_explain(&import->loss, "%s", place->path);
    return h5q_ok(&import->loss);
}

/* ---- The copier's other callbacks ---- */

static bool lose(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause) {
    h5q_import *import = context;
    return h5q_allow_only_harmless_loss(import->source, place, kind, cause, &import->loss);
}

static bool keeps_link(void *context, const h5q_object *group, const char *name) {
    const h5q_import *import = context;
    uint64_t address = group->info.address;
    if (import->options.is_shallow)
        return group->info.file == import->source && address == request_at(import, 0)->source->info.address;
    if (group->info.file != import->source || !h5q_map_get(&import->merged, 0, address)) return true;

    /* Whoever asks for a merge has seen to it that a soft or external link of that name is the same. */
    h5q_object *target = h5q_open_address(import->target, h5q_imported_address(import, address), NULL);
    h5q_list *found = target ? h5q_find_link(target, name, NULL) : NULL;
    bool is_there = found && h5q_list_entry(found, 0)->link != H5Q_HARD_LINK;
    h5q_close_list(found);
    h5q_close_object(target);
    return !is_there;
}

static bool keeps_attribute(void *context, uint64_t owner, const char *name) {
    const h5q_import *import = context;
    if (import->options.omits_attributes) return false;
    if (!h5q_map_get(&import->merged, 0, owner)) return true;
    h5q_object *group = h5q_open_address(import->target, h5q_imported_address(import, owner), NULL);
    bool is_there = h5q_has_attribute(group, name);
    h5q_close_object(group);
    return !is_there;
}

/* ---- The calls ---- */

static const char *find_folder(h5q_import *import, h5q_error *err) {
    const char *name = import->target->space.info.absolute_name;
    return name[0] && h5q_resolve_folder_of(name, import->folder, err) ? import->folder : NULL;
}

h5q_import *h5q_open_import(h5q_file *source, h5q_file *target, const h5q_copy_options *options,
                            bool names_types, h5q_error *err) {
    h5q_import *import = h5q_alloc_zeroed(1, sizeof *import, err);
    if (!import) return NULL;
    import->source = source;
    import->target = target;
    import->names_types = names_types;
    h5q_clear(&import->loss);
    h5q_copy_sized(options, &import->options, sizeof import->options, err);
    h5q_lock_facts(&source->space);
    import->progress = (h5q_progress){.tell = import->options.progress,
                                      .context = import->options.context,
                                      .total = source->space.info.size};
    h5q_unlock_facts(&source->space);
    import->settings = (h5q_copy_settings){.context = import,
                                           .lose = lose,
                                           .keeps_link = keeps_link,
                                           .keeps_attribute = keeps_attribute,
                                           .choose_storage = choose_storage,
                                           .is_outside = is_outside,
                                           .follows_reference = follows_reference,
                                           .progress = &import->progress,
                                           .expands_soft_links = import->options.expands_soft_links,
                                           .expands_external_links = import->options.expands_external_links,
                                           .keeps_file_names = import->options.keeps_file_names,
                                           .trusts_chunks = true};
    import->output.folder = find_folder(import, err);
    if (h5q_ok(err)) import->output.edit = h5q_open_edit_output(target, err);
    if (h5q_ok(err)) import->copier = h5q_open_copier(source, import->output, &import->settings, err);
    if (import->copier) return import;
    h5q_close_import(import);
    return NULL;
}

void h5q_close_import(h5q_import *import) {
    if (!import) return;
    for (size_t i = 0; i < import->requests.count; i++) {
        const request *r = request_at(import, i);
        h5q_close_object(r->source);
        h5q_close_object(r->group);
        free(r->path);
    }
    h5q_vector_free(&import->requests);
    h5q_map_free(&import->merged);
    h5q_map_free(&import->members);
    h5q_close_copier(import->copier);
    h5q_close_edit_output(import->output.edit);
    free(import);
}

bool h5q_add_to_import(h5q_import *import, const h5q_object *source, const h5q_object *group,
                       const char *path, h5q_error *err) {
    char *kept = h5q_format(err, "%s", path);
    request *added = kept ? h5q_vector_push(&import->requests, sizeof *added, err) : NULL;
    if (added)
        *added = (request){h5q_retain_object(source), group ? h5q_retain_object(group) : NULL, kept};
    else
        free(kept);
    return added;
}

bool h5q_substitute_in_import(h5q_import *import, uint64_t source, uint64_t target, h5q_error *err) {
    return h5q_adopt_in_output(import->output.edit, source, target, err) &&
           h5q_map_put(&import->copier->states, 0, source, H5Q_COPIED, err);
}

bool h5q_merge_in_import(h5q_import *import, uint64_t source, uint64_t target, h5q_error *err) {
    return h5q_adopt_in_output(import->output.edit, source, target, err) &&
           h5q_map_put(&import->merged, 0, source, 1, err);
}

uint64_t h5q_imported_address(const h5q_import *import, uint64_t source) {
    return h5q_address_in_output(import->output.edit, source);
}

static h5q_status link_copy(const h5q_object *group, const char *path, uint64_t address, h5q_error *err) {
    h5q_entry entry = {.name = path, .address = address};
    return h5q_make_link(group, &(h5q_new_link){.size = sizeof(h5q_new_link), .entry = &entry}, err);
}

/* An object that only a reference brought along would be deleted if it had no link. It gets the path that it
 * had, or if that is taken a name of the form that libhdf5 gives to such copies. */
static bool name_companion(const h5q_import *import, const h5q_wanted_object *wanted, h5q_error *err) {
    uint64_t address = h5q_address_in_output(import->output.edit, wanted->id);
    h5q_object *copy = h5q_open_address(import->target, address, err);
    if (!copy) return false;
    bool is_held = copy->info.link_count > 0;
    bool wants_path = copy->info.kind == H5Q_DATATYPE ? import->names_types || !is_held : !is_held;
    h5q_close_object(copy);
    if (!wants_path) return true;

    const h5q_object *root = h5q_root(import->target);
    char *path = import->options.references == H5Q_COPY_OUTER_TARGETS
                     ? NULL
                     : h5q_path_of(wanted->file, wanted->address, NULL);
    is_held |= path && link_copy(root, path, address, NULL) == H5Q_OK;
    free(path);
    if (is_held) return true;
    path = h5q_format(err, "~obj_pointed_by_%" PRIu64, address);
    if (path) link_copy(root, path, address, err);
    free(path);
    return h5q_ok(err);
}

static bool copy_all(h5q_import *import, h5q_error *err) {
    for (size_t i = 0; i < import->requests.count; i++)
        if (!h5q_copy_tree(import->copier, request_at(import, i)->source, request_at(import, i)->path, err))
            return false;
    return h5q_copy_unlinked(import->copier, err) && h5q_make_waiting_links(import->output.edit, err);
}

/* The links to the copies come last. A group may thus be copied into itself, and a failure leaves nothing. */
bool h5q_run_import(h5q_import *import, h5q_error *err) {
    copy_all(import, err);
    if (!h5q_ok(&import->loss)) *err = import->loss;
    for (size_t i = 0; i < import->requests.count && h5q_ok(err); i++) {
        const request *r = request_at(import, i);
        uint64_t id = h5q_id_of(import->copier, import->source, r->source->info.address, err);
        if (id && r->group) link_copy(r->group, r->path, h5q_address_in_output(import->output.edit, id), err);
    }
    const h5q_vector *wanted = &import->copier->wanted;
    for (size_t i = 0; i < wanted->count && h5q_ok(err); i++)
        name_companion(import, (const h5q_wanted_object *)wanted->items + i, err);
    return h5q_ok(err);
}

/* The name would be refused anyway, but only after the whole copy. */
static bool check_name_is_free(const h5q_object *group, const char *path, h5q_error *err) {
    h5q_list *found = h5q_find_link(group, path, NULL);
    h5q_close_list(found);
    return !found || h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_NAME_TAKEN,
                                      "there is already a link named \"%.200s\"", path);
}

h5q_status h5q_copy_object(const h5q_object *source, const h5q_object *group, const char *path,
                           const h5q_copy_options *options, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    if (!h5q_root(group->info.file))
        h5q_fail_because(err, H5Q_INVALID, H5Q_CAUSE_READ_ONLY, "the file is open only for reading");
    h5q_require(err, source->info.kind != H5Q_ATTRIBUTE, "an attribute is no object that can be copied");
    if (!h5q_require(err, path && path[0], "a link needs a name") || !check_name_is_free(group, path, err))
        return err->code;
    h5q_import *import = h5q_open_import(source->info.file, group->info.file, options, false, err);
    if (import && h5q_add_to_import(import, source, group, path, err)) h5q_run_import(import, err);
    h5q_close_import(import);
    return err->code;
}
