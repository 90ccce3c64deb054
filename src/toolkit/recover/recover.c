/* h5q_recover: the steps of a recovery, and the remarks on the file as a whole. */
#include "core/format/superblock.h"
#include "core/model/file.h"
#include "core/model/options.h"
#include "toolkit/job/input.h"
#include "toolkit/recover/assess_file.h"
#include "toolkit/recover/guess.h"
#include "toolkit/recover/rebuild.h"
#include "toolkit/recover/search.h"
#include "toolkit/recover/summary.h"
#include "toolkit/recover/zeros.h"

#include <inttypes.h>
#include <stdlib.h>

/* A report, with the memory that it points into. */
typedef struct {
    h5q_recovery_report shown; /* first, so that the caller's pointer is ours */
    h5q_remarks remarks;
    h5q_arena names;
    h5q_textbuf json;
} full_report;

/* One reading of the source, from opening it to the finished target. */
typedef struct {
    h5q_claims claims;  /* first, so that its callback can find the rest */
    h5q_lock lock;      /* guards the next two fields */
    h5q_vector claimed; /* the extents of the structures that have been decoded */
    h5q_error claim_failure;

    const h5q_recover_options *options;
    full_report *report;
    h5q_progress progress;
    h5q_error read_failure;

    h5q_file *file;
    h5q_error refusal; /* why the file does not open in the usual way */
    h5q_vector marks;  /* of the whole file, if its superblock or its root is lost */
    bool has_marks;
    inventory all;
    bool is_unsure; /* a remark tells of values that may or may not be lost */
} recovery;

/* ---- Remarks ---- */

static void tell_of_file(recovery *r, bool is_loss, const char *words) {
    h5q_textbuf state = {0};
    h5q_text_add(&state, words);
    h5q_add_remark(&r->report->remarks, NULL, &state, is_loss, &r->read_failure);
}

/* Frees `state`. The remark is on the file as a whole if `index` is NO_ITEM. */
static void tell(recovery *r, size_t index, h5q_textbuf *state, bool is_loss) {
    h5q_textbuf path = {0};
    if (index != NO_ITEM) h5q_append_item_path(&path, &r->all, index);
    h5q_add_remark(&r->report->remarks, index == NO_ITEM ? NULL : h5q_text_string(&path), state, is_loss,
                   &r->read_failure);
    h5q_text_is_whole(&path, &r->read_failure);
    h5q_text_free(&path);
}

static void tell_of_opening(recovery *r) {
    const h5q_file_info *info = h5q_describe_file(r->file);
    if (r->refusal.code == H5Q_TRUNCATED)
        tell_of_file(r, true, r->refusal.what);
    else if (!h5q_ok(&r->refusal))
        tell_of_file(r, false, "its superblock is destroyed, and has been worked out again");
    if (info->expected_size <= info->size) return;
    h5q_textbuf state = {0};
    h5q_text_printf(&state, "it is cut short, to %" PRIu64 " of its %" PRIu64 " bytes", info->size,
                    info->expected_size);
    tell(r, NO_ITEM, &state, false);
}

static void tell_of_dataset(void *context, size_t index, const h5q_info *dataset, const assessment *result) {
    recovery *r = context;
    h5q_textbuf state = {0};
    /* A chunk that a full disk refused, or that a killed writer still held, looks like one that nobody wrote.
     */
    if (dataset->storage->layout == H5Q_CHUNKED && result->unwritten.elements) {
        const h5q_address_space *space = &r->file->space;
        bool was_interrupted = space->info.size < space->info.expected_size || h5q_seems_unclosed(space);
        h5q_append_unwritten_values(&state, dataset->shape, &result->unwritten);
        tell(r, index, &state, was_interrupted);
        r->is_unsure = true;
    }
    if (!h5q_ok(&result->lack_of_decoder)) {
        h5q_text_printf(&state, "its chunks are copied unverified (%s)", result->lack_of_decoder.what);
        tell(r, index, &state, false);
    }
}

/* The end of a file may show an accident that broke no structure. Returns the offset from which on the file
 * has only padding, or the unrecorded bytes that are told of here. */
static uint64_t tell_of_end(recovery *r) {
    const h5q_file_info *info = h5q_describe_file(r->file);
    uint64_t zeros_start =
        h5q_start_of_zeros(r->file->space.store, info->size, &r->progress, &r->read_failure);
    uint64_t end = h5q_min(info->expected_size, info->size);
    h5q_textbuf state = {0};
    if (zeros_start > end) {
        /* A SWMR writer flushes a dataset without moving the recorded end. */
        h5q_vector values = h5q_list_value_extents(&r->all, ALL_VALUES);
        if (values.count) end = h5q_max(end, h5q_extent_end(h5q_extent_at(&values, values.count - 1)));
        h5q_vector_free(&values);
    }
    if (zeros_start > h5q_add(end, H5Q_LONGEST_SLACK)) {
        h5q_text_printf(&state,
                        "its last %" PRIu64 " bytes are left out, as its writer never recorded what they are",
                        info->size - end);
        tell(r, NO_ITEM, &state, true);
    }
    uint64_t zeros = h5q_count_zeros_in_values(&r->all, zeros_start);
    if (zeros) {
        h5q_text_printf(&state,
                        "its last %" PRIu64 " bytes are zeros, which are copied as values but may be a gap",
                        zeros);
        tell(r, NO_ITEM, &state, false);
        r->is_unsure = true;
    }
    return h5q_min(end, info->size);
}

static void append_objects(h5q_textbuf *t, uint64_t count, const char *words) {
    h5q_text_printf(t, "%" PRIu64 " object%s %s", count, count == 1 ? "" : "s", words);
}

/* One remark for lost+found, one for its folder of unlinked objects, and one for what was left out. */
static void tell_of_search(recovery *r) {
    uint64_t found[UNLINKED + 1] = {0};
    size_t folders[UNLINKED + 1] = {0};
    for (size_t i = 0; i < r->all.items.count; i++) {
        const inventory_item *it = item_at(&r->all, i);
        found[it->evidence] += it->role == ITEM_OBJECT;
        if (it->role == ITEM_FOLDER && !folders[it->evidence]) folders[it->evidence] = i;
    }
    h5q_textbuf state = {0};
    if (found[LISTED]) {
        append_objects(&state, found[LISTED], "found by name");
        tell(r, folders[LISTED], &state, true);
    }
    if (found[UNLINKED]) {
        append_objects(&state, found[UNLINKED],
                       r->all.may_include_deleted ? "found in no group's list, so perhaps deleted earlier"
                                                  : "found, for which the damage has left no path");
        tell(r, folders[UNLINKED], &state, true);
    }
    if (r->all.left_out) {
        append_objects(&state, r->all.left_out, "taken for deleted, and left out");
        tell(r, NO_ITEM, &state, false);
    }
}

/* ---- Bytes that belong to no object ---- */

static void take_claim(h5q_claims *claims, h5q_extent extent, h5q_claim_kind kind) {
    (void)kind;
    recovery *r = (recovery *)claims;
    h5q_take_lock(&r->lock);
    h5q_include_extent(&r->claimed, extent, &r->claim_failure);
    h5q_drop_lock(&r->lock);
}

/* By now the copy has decoded every structure of every object. Only the bytes before `end` count. */
static void tell_of_unclaimed_bytes(recovery *r, uint64_t end) {
    /* A sound file has free space too, so there only a large share is worth a remark. */
    enum { USUAL_FREE_BYTES = 64 << 10, USUAL_FREE_PART = 10 };
    const h5q_address_space *space = &r->file->space;
    if (!h5q_ok(&r->claim_failure)) r->read_failure = r->claim_failure;
    h5q_include_extent(&r->claimed, (h5q_extent){0, h5q_offset_of(space, space->superblock_size)},
                       &r->read_failure);
    h5q_merge_extents(&r->claimed);
    uint64_t used = r->all.assessor.stored_bytes;
    for (size_t i = 0; i < r->claimed.count; i++) {
        h5q_extent extent = h5q_extent_at(&r->claimed, i);
        used = h5q_add(used, h5q_min(extent.size, h5q_store_bytes_from(space->store, extent.offset)));
    }
    uint64_t unclaimed = end - h5q_min(end, used);
    r->report->shown.unclaimed_bytes = unclaimed;
    if (unclaimed <= USUAL_FREE_BYTES || (!r->report->remarks.has_loss && unclaimed <= end / USUAL_FREE_PART))
        return;
    h5q_textbuf state = {0};
    h5q_text_printf(
        &state, "%" PRIu64 " of its %" PRIu64 " bytes belong to no object that was found, and are left out",
        unclaimed, space->info.size);
    tell(r, NO_ITEM, &state, false);
    /* Without the recorded end, free space cannot be told from what a killed writer never recorded. */
    r->is_unsure |= !h5q_ok(&r->refusal);
}

/* ---- The steps ---- */

static bool open_source(recovery *r, const char *name, const h5q_options *settings) {
    const h5q_byte_source *bytes = r->options->bytes;
    r->file = h5q_open_input(name, bytes, settings, &r->refusal);
    bool has_superblock = r->file;
    h5q_object *root = has_superblock ? h5q_open_object(r->file, "/", NULL) : NULL;
    bool has_root = root && h5q_describe(root)->kind == H5Q_GROUP;
    h5q_close_object(root);
    if (has_root) return true;

    h5q_status code = r->refusal.code;
    h5q_error again = {.code = H5Q_OK};
    if (code == H5Q_NOT_HDF5 || code == H5Q_CORRUPT || code == H5Q_TRUNCATED || code == H5Q_UNSUPPORTED)
        r->file = h5q_open_input_without_superblock(name, bytes, settings, &again);
    if (again.code == H5Q_NOMEM) r->read_failure = again;
    r->has_marks = true;
    if (r->file &&
        h5q_guess_lost_parts(&r->file->space, has_superblock, &r->marks, &r->progress, &r->read_failure))
        return true;
    if (h5q_ok(&r->read_failure)) r->read_failure = r->refusal;
    return false;
}

static bool find_objects(recovery *r) {
    if (!h5q_ok(&r->read_failure) || !h5q_take_inventory(&r->all, r->file, &r->progress, &r->read_failure) ||
        !h5q_search_file(&r->all, r->has_marks ? &r->marks : NULL))
        return false;
    for (size_t i = 0; i < r->all.items.count; i++)
        if (item_at(&r->all, i)->role == ITEM_OBJECT) return true;
    return h5q_fail(&r->read_failure, H5Q_CORRUPT, H5Q_NO_ADDRESS, "no object is left in it");
}

/* A failure is left in r->read_failure, or else in `err`. */
static void copy_what_is_intact(recovery *r, h5q_target *target, h5q_error *err) {
    /* The values are read once to judge them, and once to copy them. */
    r->progress.total = h5q_mul(h5q_describe_file(r->file)->size, 2);
    tell_of_opening(r);
    if (!find_objects(r)) return;

    /* Claims start after the search, which decodes much that belongs to nothing. */
    r->file->space.claims = &r->claims;
    assess_settings settings = {.assessed = tell_of_dataset, .context = r, .limits_copy = true};
    if (!h5q_assess_file(&r->all, &settings)) return;
    uint64_t end = tell_of_end(r);
    if (!h5q_ok(&r->read_failure) ||
        !h5q_rebuild_file(&r->all, target, &r->report->remarks, &r->report->shown, err))
        return;
    tell_of_search(r);
    tell_of_unclaimed_bytes(r, end);
}

static void finish_report(full_report *report, bool is_unsure, h5q_error *err) {
    static const char *const verdicts[] = {
        [H5Q_RECOVERED_ALL] = "all", [H5Q_RECOVERED_UNSURE] = "unsure", [H5Q_RECOVERED_PART] = "part"};
    h5q_recovery_report *shown = &report->shown;
    shown->verdict = is_unsure ? H5Q_RECOVERED_UNSURE : H5Q_RECOVERED_ALL;
    if (report->remarks.has_loss) shown->verdict = H5Q_RECOVERED_PART;
    shown->summary = report->remarks.list.items;
    shown->summary_count = report->remarks.list.count;

    h5q_json json = {.out = &report->json, .is_spaced = true};
    h5q_json_open(&json, NULL, '{');
    h5q_json_string(&json, "source", shown->source);
    h5q_json_string(&json, "target", shown->target);
    h5q_write_remarks(&json, &report->remarks, true);
    h5q_json_unsigned(&json, "objects", shown->objects);
    h5q_json_unsigned(&json, "incomplete", shown->incomplete);
    h5q_json_unsigned(&json, "unclaimed_bytes", shown->unclaimed_bytes);
    h5q_json_string(&json, "verdict", verdicts[shown->verdict]);
    h5q_json_close(&json, '}');
    shown->json = h5q_text_string(&report->json);
    h5q_text_is_whole(&report->json, err);
}

/* Returns true if the source changed during a first attempt. Nothing is then written, because what was judged
 * intact may have vanished, and the copy may mix two versions. */
static bool attempt(full_report *report, const char *source, const h5q_recover_options *options,
                    bool is_second, h5q_error *err) {
    recovery r = {.claims = {take_claim},
                  .options = options,
                  .report = report,
                  .progress = {.tell = options->progress, .context = options->context}};
    h5q_init_lock(&r.lock);
    h5q_clear(&r.read_failure);
    if (is_second)
        tell_of_file(&r, true, "it changed while it was being read, so it was read again from its start");

    h5q_target target;
    bool has_changed = false;
    if (h5q_start_target(&target, report->shown.target, options->force, options->bytes ? "" : source,
                         options->open, err) &&
        open_source(&r, source, options->open)) {
        h5q_store *store = r.file->space.store;
        uint64_t stamp = h5q_store_stamp(store);
        h5q_guard_file(&target.guard, r.file);
        if (h5q_check_target(&target, err)) copy_what_is_intact(&r, &target, err);
        /* A store that follows a SWMR writer passes its check, and only its stamp tells of the change. */
        if (h5q_ok(err)) h5q_check_store(store, &r.read_failure);
        has_changed = h5q_store_stamp(store) != stamp;
    }
    if (h5q_ok(err) && !h5q_ok(&r.read_failure)) {
        *err = r.read_failure;
        if (err->code != H5Q_STOPPED) h5q_explain(err, "%s", report->shown.source);
    }
    has_changed |= !h5q_ok(err) && err->cause == H5Q_CAUSE_FILE_CHANGED;
    bool starts_again = has_changed && !is_second && err->code != H5Q_STOPPED;
    if (r.file) h5q_count_traffic(r.file, &report->shown.requests, &report->shown.fetched_bytes);
    if (!starts_again && h5q_ok(err)) {
        if (has_changed)
            tell_of_file(&r, true, "it is still being written, so the copy may mix several versions");
        *err = r.read_failure;
        finish_report(report, r.is_unsure, err);
        if (h5q_ok(err)) h5q_finish_target(&target, err);
    }

    h5q_free_inventory(&r.all);
    h5q_vector_free(&r.marks);
    h5q_close_target(&target);
    h5q_close(r.file);
    h5q_vector_free(&r.claimed);
    h5q_destroy_lock(&r.lock);
    return starts_again;
}

h5q_recovery_report *h5q_recover(const char *source, const char *target, const h5q_recover_options *options,
                                 h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_recover_options full;
    h5q_options settings;
    if (!h5q_copy_sized(options, &full, sizeof full, err) ||
        !h5q_copy_sized(full.open, &settings, sizeof settings, err))
        return NULL;
    settings.size = sizeof settings;
    settings.chunk_cache_bytes = 1; /* no chunk is wanted twice in a row */
    full.open = &settings;

    full_report *report = h5q_alloc_zeroed(1, sizeof *report, err);
    if (!report) return NULL;
    report->names.budget = UINT64_MAX;
    report->shown.source = h5q_name_to_show(source, &report->names, err);
    report->shown.target = h5q_name_to_show(target, &report->names, err);
    if (h5q_ok(err) && attempt(report, source, &full, false, err)) {
        h5q_free_remarks(&report->remarks);
        attempt(report, source, &full, true, h5q_clear(err));
    }
    if (h5q_ok(err)) return &report->shown;
    h5q_free_recovery_report(&report->shown);
    return NULL;
}

void h5q_free_recovery_report(h5q_recovery_report *report) {
    full_report *full = (full_report *)report;
    if (!full) return;
    h5q_free_remarks(&full->remarks);
    h5q_arena_free(&full->names);
    h5q_text_free(&full->json);
    free(full);
}
