#include "toolkit/copy/copier.h"

#include "core/base/muting.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The ids of objects in other files count from here, which is past any address that can be read. */
#define FIRST_FOREIGN_ID (H5Q_FIRST_SPARE_ID / 2)

h5q_copier *h5q_open_copier(h5q_file *file, h5q_copy_output output, const h5q_copy_settings *settings,
                            h5q_error *err) {
    h5q_copier *copier = h5q_alloc(sizeof *copier, h5q_clear(err));
    if (!copier) return NULL;
    *copier = (h5q_copier){.file = file,
                           .output = output,
                           .settings = settings,
                           .heap = h5q_open_heap(file, err),
                           .paths = {.budget = UINT64_MAX},
                           .names = {.budget = UINT64_MAX}};
    if (copier->heap) return copier;
    free(copier);
    return NULL;
}

void h5q_close_copier(h5q_copier *copier) {
    if (!copier) return;
    h5q_free_chunk_slots(copier);
    h5q_end_retyping(&copier->retyping);
    h5q_buffer_free(&copier->elements);
    h5q_arena_free(&copier->paths);
    h5q_arena_free(&copier->names);
    h5q_vector_free(&copier->wanted);
    h5q_map_free(&copier->foreign_ids);
    h5q_map_free(&copier->states);
    h5q_close_heap(copier->heap);
    free(copier);
}

bool h5q_copy_user_block(h5q_copier *copier, h5q_error *err) {
    const h5q_address_space *space = &copier->file->space;
    uint64_t size = space->info.user_block;
    h5q_clear(err);
    if (size == 0) return true;
    void *bytes = h5q_alloc(size, err);
    if (!bytes) return false;
    h5q_error cause;
    if (space->store->read(space->store, 0, bytes, size, h5q_clear(&cause))) {
        h5q_set_user_block(copier->output.writer, bytes, size, err);
    } else {
        h5q_explain(&cause, "user block");
        h5q_lose(copier, &(h5q_copy_place){.path = "/"}, H5Q_LOST_VALUES, &cause, err);
    }
    free(bytes);
    return h5q_ok(err);
}

/* ---- Losses ---- */

bool h5q_lose(const h5q_copier *copier, const h5q_copy_place *place, h5q_loss_kind kind,
              const h5q_error *cause, h5q_error *err) {
    if (cause->code == H5Q_NOMEM) *err = *cause;
    return h5q_ok(err) &&
           h5q_may_go_on(copier->settings->lose(copier->settings->context, place, kind, cause), err);
}

bool h5q_allow_only_harmless_loss(h5q_file *file, const h5q_copy_place *place, h5q_loss_kind kind,
                                  const h5q_error *cause, h5q_error *loss) {
    h5q_error placed = *cause;
    if (place->attribute) h5q_explain(&placed, "attribute \"%s\"", place->attribute);
    h5q_explain(&placed, "%s", place->path);
    /* A link or reference that leads nowhere held nothing, unless its target merely could not be read. */
    bool is_harmless =
        kind == H5Q_LOST_TARGET && (cause->code == H5Q_NOT_FOUND || cause->code == H5Q_CORRUPT);
    if (is_harmless)
        h5q_give_warning(&file->space, &placed);
    else
        *loss = placed;
    return is_harmless;
}

bool h5q_blame_writer(const h5q_error *fault, h5q_error *cause, h5q_error *err) {
    bool is_refusal =
        fault->code == H5Q_INVALID || fault->code == H5Q_UNSUPPORTED || fault->code == H5Q_NO_FILTER;
    *(is_refusal ? cause : err) = *fault;
    return false;
}

bool h5q_lose_to_writer(const h5q_copier *copier, const h5q_copy_place *place, h5q_loss_kind kind,
                        const h5q_error *fault, h5q_error *err) {
    h5q_error cause;
    h5q_blame_writer(fault, h5q_clear(&cause), err);
    return h5q_lose(copier, place, kind, &cause, err);
}

/* ---- Ids ---- */

uint64_t h5q_id_of(h5q_copier *copier, const h5q_file *file, uint64_t address, h5q_error *err) {
    /* In a file whose superblock is gone, an object may have the address 0, which is no id. */
    if (file == copier->file && address > 0 && address < FIRST_FOREIGN_ID) return address;
    unsigned number = file->space.info.number;
    uint64_t id = h5q_map_get(&copier->foreign_ids, number, address);
    if (id) return id;
    id = FIRST_FOREIGN_ID + copier->foreign_ids.count;
    return h5q_map_put(&copier->foreign_ids, number, address, id, err) ? id : 0;
}

bool h5q_check_opens(h5q_file *file, uint64_t address, h5q_error *cause) {
    bool has_warned, *earlier = h5q_mute_warnings(&has_warned); /* they come when it is copied */
    h5q_object *target = h5q_open_address(file, address, cause);
    h5q_mute_warnings(earlier);
    h5q_close_object(target);
    return target;
}

bool h5q_has_copied(const h5q_copier *copier, uint64_t address) {
    return h5q_state_of(copier, address) == H5Q_COPIED;
}

uint64_t h5q_want_object(h5q_copier *copier, h5q_file *file, uint64_t address, const char *path,
                         h5q_error *err) {
    uint64_t id = h5q_id_of(copier, file, address, err);
    if (!id || h5q_state_of(copier, id) != H5Q_UNSEEN) return id;
    char nameless[sizeof "#18446744073709551615"];
    if (!path) {
        snprintf(nameless, sizeof nameless, "#%" PRIu64, address);
        path = nameless;
    }
    h5q_wanted_object *wanted = h5q_vector_push(&copier->wanted, sizeof *wanted, err);
    if (!wanted) return 0;
    *wanted = (h5q_wanted_object){file, address, id, h5q_arena_copy(&copier->paths, path, strlen(path), err)};
    return wanted->path && h5q_map_put(&copier->states, 0, id, H5Q_WANTED, err) ? id : 0;
}
