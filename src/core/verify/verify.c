/* h5q_verify: the structures of an object and of its file, and the way to the caller's callbacks. */
#include "core/verify/verify.h"
#include "core/model/derived_object.h"
#include "core/read/editing.h"

#include "core/format/cache_image.h"
#include "core/format/dataset_rules.h"
#include "core/format/entries.h"
#include "core/format/free_space.h"
#include "core/format/message/shared.h"
#include "core/model/options.h"

static bool obey(const h5q_verification *verification, bool goes_on) {
    return goes_on || h5q_fail(verification->err, H5Q_STOPPED, H5Q_NO_ADDRESS, "stopped by the caller");
}

bool h5q_tell_loss(const h5q_verification *verification, h5q_severity severity, const h5q_loss *loss) {
    const h5q_verifier *to = &verification->verifier;
    if (loss->cause.code == H5Q_NOMEM || (severity == H5Q_FAULT && !to->fault)) {
        *verification->err = loss->cause;
        return false;
    }
    return obey(verification, severity == H5Q_FAULT ? to->fault(to->context, loss)
                                                    : !to->dangle || to->dangle(to->context, loss));
}

bool h5q_tell_cause(const h5q_verification *verification, h5q_severity severity, const h5q_error *cause) {
    return h5q_tell_loss(verification, severity, &(h5q_loss){.cause = *cause});
}

bool h5q_tell_damage(const h5q_verification *verification, const h5q_damage *damage) {
    for (size_t i = 0; h5q_damage_cause(damage, i); i++)
        if (!h5q_tell_cause(verification, H5Q_FAULT, h5q_damage_cause(damage, i))) return false;
    return true;
}

bool h5q_tell_progress(const h5q_verification *verification, uint64_t stored_bytes) {
    return obey(verification,
                !verification->verifier.advance ||
                    verification->verifier.advance(verification->verifier.context, stored_bytes));
}

/* Opening a file passes over a damaged extension, so it is read again here. */
static bool verify_extension(const h5q_address_space *space, h5q_damage *damage, h5q_error *err) {
    if (!space->extension) return true;
    h5q_arena arena = {.budget = space->options->max_header_bytes};
    h5q_header header;
    h5q_cursor c;
    if (h5q_read_header(space, space->extension, &arena, &header, err)) {
        if (header.loss) *err = *header.loss;
        if (h5q_find_message(&header, H5Q_MESSAGE_FILE_SPACE, &c, err))
            h5q_verify_file_space(space, &c, damage);
        if (h5q_find_message(&header, H5Q_MESSAGE_CACHE_IMAGE, &c, err)) h5q_verify_cache_image(space, &c);
        h5q_address_space copy = *space;
        if (h5q_find_message(&header, H5Q_MESSAGE_SHARED_TABLE, &c, err)) h5q_read_shared_table(&copy, &c);
    }
    h5q_arena_free(&arena);
    return h5q_ok(err) || h5q_step_over(damage, err);
}

static bool verify_file(const h5q_address_space *space, h5q_damage *damage, h5q_error *err) {
    if (space->truncation[0]) h5q_set_error(err, H5Q_TRUNCATED, space->info.size, "%s", space->truncation);
    if (!(h5q_ok(err) || h5q_step_over(damage, err)) || !verify_extension(space, damage, err)) return false;
    for (size_t i = 0; i < H5Q_SHARED_INDEXES; i++)
        if (!h5q_verify_shared_index(space, &space->shared[i], damage, err)) return false;
    return true;
}

static bool verify_structures(const h5q_verification *verification) {
    h5q_arena arena = {.budget = verification->object->arena.budget};
    h5q_header current;
    const h5q_header *header = &current;
    if (!h5q_current_header(verification->object, &arena, &current, verification->err)) {
        h5q_arena_free(&arena);
        return false;
    }
    bool is_root = header->address == header->space->info.root_address;
    h5q_damage damage = {0};
    bool finished = (!header->loss || h5q_tell_cause(verification, H5Q_FAULT, header->loss)) &&
                    (!is_root || verify_file(header->space, &damage, verification->err)) &&
                    h5q_verify_entries(header, &damage, verification->err) &&
                    h5q_tell_damage(verification, &damage);
    h5q_damage_free(&damage);
    h5q_arena_free(&arena);
    return finished;
}

h5q_status h5q_verify_structures(const h5q_object *object) {
    h5q_error error;
    verify_structures(&(h5q_verification){.object = object, .err = h5q_clear(&error)});
    return error.code;
}

static bool verify_rules(const h5q_verification *verification) {
    const h5q_info *info = &verification->object->info;
    const char *problem = h5q_shape_problem(info->shape);
    if (!problem && info->kind == H5Q_DATASET) problem = h5q_storage_problem(info->shape, info->storage);
    if (!problem) return true;
    h5q_error cause;
    h5q_set_error(h5q_clear(&cause), H5Q_CORRUPT,
                  h5q_offset_of(verification->object->array.space, info->address), "%s", problem);
    return h5q_tell_cause(verification, H5Q_FAULT, &cause);
}

static void verify_object(h5q_verification *verification) {
    const h5q_object *object = verification->object;
    const h5q_storage *storage = object->info.storage;
    if ((object->info.kind != H5Q_ATTRIBUTE && !verify_structures(verification)) || !storage ||
        !verify_rules(verification))
        return;
    /* Contiguous values are not read, so no read would warn that they pass the recorded end. */
    if (storage->layout == H5Q_CONTIGUOUS && object->info.kind == H5Q_DATASET)
        h5q_warn_if_past_end(object->header.space, object->array.layout.address, object->array.layout.size);
    if (storage->layout == H5Q_VIRTUAL)
        h5q_verify_mappings(verification);
    else if (storage->external_count)
        h5q_verify_raw_files(verification);
    else
        h5q_verify_values(verification);
}

h5q_status h5q_verify(const h5q_object *object, const h5q_verifier *verifier, h5q_error *error) {
    h5q_error spare, *err = h5q_begin(error, &spare);
    h5q_verification verification = {.object = object, .err = err};
    h5q_reading reading;
    if (h5q_check_is_stored(object, err) &&
        h5q_copy_sized(verifier, &verification.verifier, sizeof verification.verifier, err) &&
        h5q_begin_reading_array(&object->array, true, &reading, err)) {
        verify_object(&verification);
        h5q_end_reading(&reading);
    }
    return err->code;
}
