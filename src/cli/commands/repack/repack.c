/* The `repack` command: the copier, stopped by the first loss. */
#include "cli/commands/commands.h"
#include "cli/commands/repack/settings.h"
#include "cli/input/new_hdf5.h"
#include "cli/input/open.h"
#include "cli/report/progress.h"
#include "cli/text/memory.h"
#include "toolkit/copy/link_choice.h"
#include "toolkit/decode/netcdf_attributes.h"
#include "toolkit/text/suggestion.h"

#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    repack_settings *settings;
    reporter reporter;
    h5q_file *file;
    new_hdf5 out;
    uint64_t chunk_dims[H5Q_MAX_RANK]; /* of the present dataset */
    bool has_met_relative_name;
    bool leaves_classic_model;
} repacking;

/* ---- The copier's callbacks ---- */

static bool is_damage(const h5q_error *cause) {
    return cause->code == H5Q_CORRUPT || cause->code == H5Q_TRUNCATED;
}

/* A link or reference that leads nowhere held nothing, unless its target merely could not be read. */
static bool is_harmless(h5q_loss_kind kind, const h5q_error *cause) {
    return kind == H5Q_LOST_TARGET && (cause->code == H5Q_NOT_FOUND || cause->code == H5Q_CORRUPT);
}

static bool lose(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause) {
    repacking *r = context;
    bool goes_on = is_harmless(kind, cause);
    h5q_textbuf message = {0};
    h5q_text_printf(&message, "%s: %s%s: ", r->reporter.file, goes_on ? "warning: " : "", place->path);
    if (place->attribute) h5q_text_printf(&message, "attribute \"%s\": ", place->attribute);
    h5q_append_cause(&message, cause);
    if (!goes_on && is_damage(cause)) r->reporter.is_recoverable = true;
    print_message(&message);
    return goes_on;
}

static bool keeps_attribute(void *context, uint64_t owner, const char *name) {
    const repacking *r = context;
    (void)owner;
    return !r->leaves_classic_model || strcmp(name, NETCDF_CLASSIC_MARK) != 0;
}

/* Each chunk is compressed afresh, so larger ones make a smaller file. Two of these fit the default chunk
 * cache of libhdf5 2. */
enum { COMPRESSED_CHUNK_BYTES = 4 << 20 };

static bool choose_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    repacking *r = context;
    const compression *wanted = &r->settings->compression;
    const h5q_info *dataset = h5q_describe(place->object);
    if (storage->layout == H5Q_VIRTUAL || storage->external_count || dataset->shape->rank == 0) return true;

    bool has_new_chunks = apply_chunk_rules(&r->settings->chunks, dataset, r->chunk_dims);
    if (!has_new_chunks && storage->layout != H5Q_CHUNKED) {
        if (wanted->count == 0 || dataset->shape->elements == 0) return true;
        h5q_choose_chunks(dataset->shape, dataset->type->size, COMPRESSED_CHUNK_BYTES, r->chunk_dims);
        has_new_chunks = true;
    }
    if (has_new_chunks) {
        if (storage->layout != H5Q_CHUNKED) storage->allocation = H5Q_ALLOCATE_BY_CHUNK;
        storage->layout = H5Q_CHUNKED;
        storage->chunk_dims = r->chunk_dims;
    }
    if (wanted->is_given && !has_compression(storage, wanted)) {
        storage->filters = wanted->filters;
        storage->filter_count = wanted->count;
    }
    return true;
}

static bool find_folder(const char *path, struct stat *folder) {
    h5q_textbuf copy = {0};
    h5q_text_add(&copy, path);
    h5q_text_string(&copy);
    bool is_found = stat(dirname(copy.data), folder) == 0;
    h5q_text_free(&copy);
    return is_found;
}

static bool are_in_one_folder(const char *first, const char *second) {
    struct stat a, b;
    return find_folder(first, &a) && find_folder(second, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* libhdf5 looks for a linked file or a virtual source beside the file that names it. */
static void meet_file(void *context, const h5q_file *from, const char *name, h5q_file_use use) {
    repacking *r = context;
    const repack_settings *settings = r->settings;
    spare_named_file(&r->out, from, name, use);
    if (settings->inlines || use == H5Q_RAW_DATA_FILE || name[0] == '/' || r->has_met_relative_name) return;
    r->has_met_relative_name = true;
    if (!are_in_one_folder(settings->input, settings->output))
        complain("%s: warning: it names other files, such as %s, that a copy in another folder may not find; "
                 "--inline takes their contents in",
                 r->reporter.file, name);
}

static void advance(void *context, uint64_t stored_bytes) {
    (void)context;
    advance_progress(stored_bytes);
}

/* ---- The command ---- */

typedef bool choose_fn(h5q_link_choice *choice, const char *path, h5q_error *err);

static bool choose_paths(repacking *r, h5q_link_choice *choice, const path_list *list, choose_fn *choose) {
    for (size_t i = 0; i < list->count; i++) {
        h5q_error error;
        if (choose(choice, list->paths[i], &error)) continue;
        if (error.code == H5Q_NOT_FOUND) h5q_suggest_path(r->file, list->paths[i], &error);
        return lose(r, &(h5q_copy_place){.path = list->paths[i]}, H5Q_LOST_OBJECT, &error);
    }
    return true;
}

/* `*choice` stays NULL if all is copied. */
static bool choose_links(repacking *r, h5q_link_choice **choice) {
    const repack_settings *settings = r->settings;
    if (!settings->only.count && !settings->excluded.count) return true;
    h5q_error error;
    *choice = h5q_new_link_choice(r->file, settings->inlines, &error);
    if (!*choice) out_of_memory();
    if (!choose_paths(r, *choice, &settings->only, h5q_choose_only) ||
        !choose_paths(r, *choice, &settings->excluded, h5q_choose_to_exclude))
        return false;
    if (!h5q_settle_link_choice(*choice, &error)) out_of_memory();
    return true;
}

static bool has_attribute(h5q_file *file, uint64_t address, const char *name) {
    h5q_object *owner = h5q_open_address(file, address, NULL);
    h5q_object *attribute = owner ? h5q_open_attribute(owner, name, NULL) : NULL;
    bool exists = attribute != NULL;
    h5q_close_object(attribute);
    h5q_close_object(owner);
    return exists;
}

/* netCDF's classic model numbers the dimensions without a gap, and its readers rely on that. */
static void settle_netcdf_model(repacking *r, const h5q_object *root, const h5q_link_choice *choice) {
    if (!choice || !has_attribute(r->file, h5q_describe(root)->address, NETCDF_CLASSIC_MARK)) return;
    h5q_list *links = h5q_list_links(root, H5Q_AS_STORED, NULL);
    for (size_t i = 0; links && i < h5q_list_count(links) && !r->leaves_classic_model; i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        r->leaves_classic_model = link->link == H5Q_HARD_LINK &&
                                  h5q_choice_leaves_out(choice, r->file, link->address) &&
                                  has_attribute(r->file, link->address, "CLASS");
    }
    h5q_close_list(links);
    if (r->leaves_classic_model)
        complain("%s: warning: a dimension is left out, so the copy is netCDF-4 without the classic model",
                 r->reporter.file);
}

static bool copy_file(repacking *r, const h5q_link_choice *choice) {
    h5q_error error;
    h5q_object *root = h5q_open_object(r->file, "/", &error);
    if (!root) return lose(r, &(h5q_copy_place){.path = "/"}, H5Q_LOST_OBJECT, &error);
    settle_netcdf_model(r, root, choice);
    h5q_copy_settings settings = {.context = r,
                                  .lose = lose,
                                  .keeps_attribute = keeps_attribute,
                                  .choose_storage = choose_storage,
                                  .meet_file = meet_file,
                                  .advance = advance,
                                  .inlines = r->settings->inlines,
                                  .choice = choice};
    h5q_copier *copier = h5q_open_copier(r->file, r->out.writer, &settings, &error);
    bool is_copied = copier && h5q_copy_user_block(copier, &error) &&
                     h5q_copy_tree(copier, root, "/", &error) && h5q_copy_unlinked(copier, &error);
    h5q_close_copier(copier);
    h5q_close_object(root);
    if (!is_copied && error.code != H5Q_STOPPED) complain_of_writing(&r->out, &error);
    return is_copied;
}

static bool repack(repacking *r) {
    repack_settings *settings = r->settings;
    if (!start_new_hdf5(&r->out, settings->output, settings->input, settings->force, settings->open.threads))
        return false;
    r->file = open_input(&r->reporter, &settings->open);
    if (!r->file || !resolve_chunk_rules(&settings->chunks, r->file, &r->reporter)) return false;

    h5q_link_choice *choice = NULL;
    begin_progress(r->reporter.file, h5q_describe_file(r->file)->size);
    bool is_done = choose_links(r, &choice) && copy_file(r, choice) &&
                   check_rules_were_used(&settings->chunks) && finish_new_hdf5(&r->out, r->file);
    end_progress();
    h5q_free_link_choice(choice);
    return is_done;
}

int run_repack(int argc, char **argv) {
    repack_settings settings = {0};
    parse_result parsed = parse_repack_settings(argc, argv, &settings);
    repacking r = {.settings = &settings, .reporter.file = settings.input};
    bool is_done = parsed == PARSE_DONE || (parsed == PARSE_OK && repack(&r));
    close_new_hdf5(&r.out);
    close_input(&r.reporter, r.file);
    free_repack_settings(&settings);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}
