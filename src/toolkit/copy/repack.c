/* h5q_repack: the copier, stopped by the first loss. */
#include "toolkit/copy/repack.h"

#include "core/filter/compression.h"
#include "core/model/has_attribute.h"
#include "core/model/options.h"
#include "core/read/editing.h"
#include "core/type/compiled.h"
#include "toolkit/copy/chunk_rules.h"
#include "toolkit/copy/companions.h"
#include "toolkit/copy/copier.h"
#include "toolkit/copy/link_choice.h"
#include "toolkit/copy/target.h"
#include "toolkit/decode/netcdf/attributes.h"
#include "toolkit/text/suggestion.h"

#include <stdlib.h>

typedef struct {
    h5q_file *file;
    h5q_repack_options options;
    const h5q_repack_extras *extras;
    h5q_compression compression;
    h5q_chunk_rules chunk_rules;
    h5q_link_choice *choice; /* NULL if all is copied */
    h5q_subset *subset;      /* NULL if nothing is cut */
    h5q_target target;
    uint64_t chunk_dims[H5Q_MAX_RANK]; /* of the present dataset */
    bool leaves_classic_model;
    h5q_error loss; /* that stopped the copier */
} repacking;

/* ---- The copier's callbacks ---- */

static bool lose(void *context, const h5q_copy_place *place, h5q_loss_kind kind, const h5q_error *cause) {
    repacking *r = context;
    return h5q_allow_only_harmless_loss(r->file, place, kind, cause, &r->loss);
}

static bool keeps_attribute(void *context, uint64_t owner, const char *name) {
    const repacking *r = context;
    (void)owner;
    return !r->leaves_classic_model || strcmp(name, NETCDF_CLASSIC_MARK) != 0;
}

static bool keeps_link(void *context, const h5q_object *group, const char *name) {
    const h5q_repack_extras *extras = ((repacking *)context)->extras;
    return extras->keeps_link(extras->context, group, name);
}

static bool inlines_dataset(void *context, const h5q_info *dataset) {
    const h5q_repack_extras *extras = ((repacking *)context)->extras;
    return extras->inlines_dataset(extras->context, dataset);
}

static bool choose_extra_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    const repacking *r = context;
    const h5q_info *dataset = h5q_describe(place->object);
    h5q_storage chosen = *storage;
    r->extras->choose_storage(r->extras->context, dataset, &chosen);
    h5q_error cause;
    if (h5q_check_other_storage(dataset, &chosen, h5q_clear(&cause))) {
        *storage = chosen;
        return true;
    }
    h5q_explain(&cause, "%s keeps its storage", place->path);
    h5q_warn_as(&r->file->space, cause.code, H5Q_NO_ADDRESS, cause.what);
    return true;
}

/* Each chunk is compressed afresh, so larger ones make a smaller file. Two of these fit the default chunk
 * cache of libhdf5 2. */
enum { COMPRESSED_CHUNK_BYTES = 4 << 20 };

static bool choose_storage(void *context, const h5q_copy_place *place, h5q_storage *storage) {
    repacking *r = context;
    h5q_info info = *h5q_describe(place->object);
    const h5q_info *dataset = &info;
    const h5q_cut *cut = h5q_cut_of(r->subset, info.file, info.address);
    if (cut) info.shape = &cut->shape;
    if (storage->layout == H5Q_VIRTUAL || storage->external_count || dataset->shape->rank == 0) return true;

    /* netCDF-C 4.9 cannot read a filtered variable of variable-length values. Filters would not reach their
     * contents anyway, which lie in a heap. */
    bool is_variable = false;
    if (r->options.compress && dataset->type->indirect) {
        h5q_compiled_type *compiled = h5q_compile_type(dataset->type, &r->loss);
        if (!compiled) return false;
        is_variable = compiled->root->holds & H5Q_VARIABLES;
        free(compiled);
    }

    bool has_new_chunks = h5q_apply_chunk_rules(&r->chunk_rules, dataset, r->chunk_dims);
    if (!has_new_chunks && storage->layout != H5Q_CHUNKED) {
        if (r->compression.count == 0 || dataset->shape->elements == 0 || is_variable) return true;
        h5q_choose_chunks(dataset->shape, dataset->type->size, COMPRESSED_CHUNK_BYTES, r->chunk_dims);
        has_new_chunks = true;
    }
    if (has_new_chunks) {
        if (storage->layout != H5Q_CHUNKED) storage->allocation = H5Q_ALLOCATE_BY_CHUNK;
        storage->layout = H5Q_CHUNKED;
        storage->chunk_dims = r->chunk_dims;
    }
    if (is_variable)
        storage->filter_count = 0;
    else if (r->options.compress)
        h5q_apply_compression(&r->compression, storage);
    return true;
}

/* ---- Before the copy ---- */

typedef bool choose_fn(h5q_link_choice *choice, const char *path, h5q_error *err);

static bool choose_paths(repacking *r, const char *const *paths, choose_fn *choose, h5q_error *err) {
    for (size_t i = 0; paths && paths[i]; i++) {
        if (!paths[i][0]) return h5q_fail(err, H5Q_INVALID, H5Q_NO_ADDRESS, "the path of an object is empty");
        if (choose(r->choice, paths[i], err)) continue;
        if (err->code == H5Q_NOT_FOUND) h5q_suggest_path(r->file, paths[i], err);
        h5q_explain(err, "%s", paths[i]);
        return false;
    }
    return true;
}

static bool has_any(const char *const *list) {
    return list && list[0];
}

static bool choose_links(repacking *r, h5q_error *err) {
    const h5q_repack_options *options = &r->options;
    r->choice = h5q_new_link_choice(r->file, options->inlines, err);
    return r->choice && choose_paths(r, options->only, h5q_choose_only, err) &&
           choose_paths(r, options->exclude, h5q_choose_to_exclude, err) &&
           h5q_settle_link_choice(r->choice, err) &&
           (!has_any(options->only) || h5q_choose_companions(r->choice, r->file, options->only, err));
}

static bool take_options(repacking *r, h5q_error *err) {
    const h5q_repack_options *options = &r->options;
    if (options->compress && !h5q_parse_compression(&r->compression, options->compress, err)) {
        h5q_explain(err, "--compress %s", options->compress);
        return false;
    }
    for (size_t i = 0; options->chunks && options->chunks[i]; i++)
        if (!h5q_add_chunk_rule(&r->chunk_rules, options->chunks[i], r->file, err)) return false;
    if ((has_any(options->only) || has_any(options->exclude)) && !choose_links(r, err)) return false;
    if (has_any(options->at) || has_any(options->slices))
        r->subset = h5q_plan_subset(r->file, r->choice, options->inlines, options->at, options->slices, err);
    return h5q_ok(err);
}

static bool is_dimension_scale(h5q_file *file, uint64_t address) {
    h5q_object *owner = h5q_open_address(file, address, NULL);
    bool is_scale = h5q_has_attribute(owner, "CLASS");
    h5q_close_object(owner);
    return is_scale;
}

/* netCDF's classic model numbers the dimensions without a gap, and its readers rely on that. */
static void settle_netcdf_model(repacking *r, const h5q_object *root) {
    if (!r->choice || !h5q_has_attribute(root, NETCDF_CLASSIC_MARK)) return;
    h5q_list *links = h5q_list_links(root, H5Q_AS_STORED, NULL);
    for (size_t i = 0; links && i < h5q_list_count(links) && !r->leaves_classic_model; i++) {
        const h5q_entry *link = h5q_list_entry(links, i);
        r->leaves_classic_model = link->link == H5Q_HARD_LINK &&
                                  h5q_choice_leaves_out(r->choice, r->file, link->address) &&
                                  is_dimension_scale(r->file, link->address);
    }
    h5q_close_list(links);
    if (r->leaves_classic_model)
        h5q_warn_as(&r->file->space, H5Q_INVALID, H5Q_NO_ADDRESS,
                    "a dimension is left out, so the copy is netCDF-4 without the classic model");
}

/* ---- The copy ---- */

static bool set_layout(const repacking *r, h5q_error *err) {
    h5q_file_layout layout = r->extras->layout ? *r->extras->layout : h5q_layout_like(&r->file->space.info);
    if (r->options.page_size) layout.space = h5q_space_with_pages(r->options.page_size);
    layout.allows_swmr |= r->options.allows_swmr;
    r->target.writer->may_round = r->extras->may_round;
    return h5q_set_file_layout(r->target.writer, &layout, err);
}

static bool give_user_block(const repacking *r, h5q_copier *copier, h5q_error *err) {
    h5q_span block = r->extras->user_block;
    if (block.size == 0) return h5q_copy_user_block(copier, err);
    return h5q_set_user_block(r->target.writer, block.data, block.size, err) == H5Q_OK;
}

static bool copy_file(repacking *r, h5q_error *err) {
    h5q_object *root = h5q_open_object(r->file, "/", err);
    if (!root) {
        h5q_explain(err, "/");
        return false;
    }
    settle_netcdf_model(r, root);
    h5q_progress progress = {
        .tell = r->options.progress, .context = r->options.context, .total = r->file->space.info.size};
    const h5q_repack_extras *extras = r->extras;
    h5q_copy_settings settings = {.context = r,
                                  .lose = lose,
                                  .keeps_attribute = keeps_attribute,
                                  .keeps_link = extras->keeps_link ? keeps_link : NULL,
                                  .choose_storage =
                                      extras->choose_storage ? choose_extra_storage : choose_storage,
                                  .inlines_dataset = extras->inlines_dataset ? inlines_dataset : NULL,
                                  .expands_soft_links = extras->expands_links,
                                  .expands_external_links = extras->expands_links,
                                  .makes_attributes_native = extras->makes_attributes_native,
                                  .makes_datasets_native = extras->makes_datasets_native,
                                  .guard = &r->target.guard,
                                  .progress = &progress,
                                  .keeps_file_names = extras->keeps_file_names,
                                  .trusts_chunks = extras->trusts_chunks,
                                  .inlines = r->options.inlines,
                                  .choice = r->choice,
                                  .subset = r->subset};
    h5q_copier *copier = h5q_open_copier(r->file, h5q_output_of(&r->target), &settings, err);
    bool is_copied = copier && give_user_block(r, copier, err) && h5q_copy_tree(copier, root, "/", err) &&
                     h5q_copy_unlinked(copier, err);
    h5q_close_copier(copier);
    h5q_close_object(root);
    if (is_copied) return h5q_advance(&progress, progress.total, err);

    if (!h5q_ok(&r->loss)) *err = r->loss;
    if (h5q_ok(&r->loss) && err->code != H5Q_STOPPED) h5q_blame_target(&r->target, err);
    return false;
}

static bool repack(repacking *r, const char *name, h5q_error *err) {
    if (!take_options(r, err) ||
        !h5q_start_target(&r->target, name, r->options.force, r->file->name, &r->file->set->options, err))
        return false;
    /* The copier tells the guard only of what it copies. */
    if (r->choice) h5q_guard_file(&r->target.guard, r->file);
    return h5q_check_target(&r->target, err) && set_layout(r, err) && copy_file(r, err) &&
           h5q_check_rules_were_used(&r->chunk_rules, err) && h5q_finish_target(&r->target, err);
}

bool h5q_repack_with(h5q_file *source, const char *target, const h5q_repack_options *options,
                     const h5q_repack_extras *extras, h5q_error *err) {
    repacking r = {.file = source, .extras = extras};
    h5q_clear(&r.loss);
    h5q_reading turn;
    if (h5q_copy_sized(options, &r.options, sizeof r.options, err) &&
        h5q_hold_still(&source->space, &turn, err)) {
        repack(&r, target, err);
        h5q_end_reading(&turn);
    }
    h5q_close_target(&r.target);
    h5q_free_subset(r.subset);
    h5q_free_link_choice(r.choice);
    h5q_free_chunk_rules(&r.chunk_rules);
    return h5q_ok(err);
}

h5q_status h5q_repack(h5q_file *source, const char *target, const h5q_repack_options *options,
                      h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_repack_with(source, target, options, &(h5q_repack_extras){0}, err);
    return err->code;
}
